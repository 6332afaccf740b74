// Keeps other people's servers on loopback. Giving `listen` a host would make it asynchronous, which one of them cannot bear.
const { Server } = require('node:net');

const { _listen2: bind } = Server.prototype;
Server.prototype._listen2 = function (address, port, family, ...rest) {
	const isPipe = family === -1;
	return isPipe
		? bind.call(this, address, port, family, ...rest)
		: bind.call(this, '127.0.0.1', port, 4, ...rest);
};
