const { default: Sequencer } = require('@jest/test-sequencer');

/** These wait for timers or start several programs, however few lines they have. */
const LONG = /e2e.(guarantees|queue|teams|upgrade|crashes|longCalls|endurance)/;

function rankOf({ path, context }) {
	if (LONG.test(path)) return 0;
	return context.config.displayName.name === 'e2e' ? 1 : 2;
}

/** On a new machine Jest goes by a file's size, and one worker would end long after the other. */
module.exports = class LongestFirst extends Sequencer {
	sort(tests) {
		return super.sort(tests).toSorted((a, b) => rankOf(a) - rankOf(b));
	}
};
