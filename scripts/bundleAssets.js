const bundleDrawing = require('./bundleDrawing');
const bundlePageScript = require('./bundlePageScript');

/** What both the build and the tests need to have been made from the source. */
module.exports = async function bundleAssets() {
	await Promise.all([bundlePageScript(), bundleDrawing()]);
};
