import { usageFrom } from '../../core/models/usage';
import { AuditLog } from '../../core/calls/auditLog';
import { systemClock } from '../../core/clock';
import { Limiters } from '../../core/net/limiter/limiters';
import { answerVisit } from '../../core/review/page/answerVisit';
import { answerOf } from '../../core/answer/answer';
import { runPass } from '../../core/run/loop';
import { startRun } from '../../core/run/startRun';
import { run as runShape } from '../../core/run/state';
import { board as boardShape, emptyBoard } from '../../core/waiting/board';
import { catchUpClocks, nextDueAt, startClocks, stopClocks } from '../../core/waiting/clocks';
import { Journal } from '../../core/waiting/journal';
import { admitCalls } from '../../core/waiting/admitCalls';
import { readReturned } from '../../core/waiting/returned';
import { waitStep } from '../../core/waiting/waitStep';
import { memoryFiles, memoryKeys, questionInputs } from './core';

export const people = (...names) => names.map((name) => ({ id: name, name }));

export const TERMS = {
	approvers: people('ops'),
	escalateTo: [],
	excludedIds: [],
	portal: null,
	required: 1,
	timeoutMs: 60_000,
	remindAfterMs: null,
	allowEdits: true,
	standingApprovals: 'readOnly',
	subject: '',
	context: '',
	sender: '',
};

const copy = (value) => JSON.parse(JSON.stringify(value));

/** Makes the calls that the question lists as `[name, args]`, turn by turn. */
export const plannedModel = {
	async reply(_settings, { messages }) {
		const { turns } = JSON.parse(messages[0].text.split('\n')[0]);
		const turn = turns[messages.filter(({ role }) => role === 'results').length] ?? [];
		if (turn === 'fail') throw new Error('The model is down');
		const calls = turn.map(([name, args], n) => ({ id: `${n}`, name, args }));
		const usage = usageFrom({ inputTokens: 1, outputTokens: 1 });
		return {
			ending: 'complete',
			reason: 'stop',
			text: 'Done',
			calls,
			native: {},
			usage,
			model: 'planned',
			costUsd: null,
		};
	},
};

/**
 * Agent ⇄ Wait with no n8n. As there, the state is stored only when the execution parks, resumes
 * or ends, and the journal's keys outlive it. `termsFor` gives the wait node's parameters for a
 * call, `pathOf` the node that a Switch sends it to (`rule`, `filter` or a wait node's name), and
 * `after` is a node between the wait nodes and the agent.
 */
export function simulation({
	termsFor = () => TERMS,
	pathOf = () => 'wait',
	after = (item) => item,
	model = plannedModel,
	...setup
}) {
	const keys = memoryKeys();
	const world = {
		now: 1_000_000,
		executionId: '1',
		callTakesMs: 0,
		notices: [],
		storage: memoryFiles(),
		/** The rows of every pass, those of lost ones included. */
		rows: [],
		/** How many items the agent has put on the branch. */
		itemCount: 0,
		/** What the database holds. */
		stored: {
			journal: { counts: {}, isBehind: false },
			board: emptyBoard('1'),
			stack: [{ node: 'agent', items: [] }],
		},
		/** Set to kill the process when the nth next step begins: a journal entry, a call or its reply. */
		stepsUntilCrash: Infinity,
	};

	/** Resolves when the execution has parked, ended or crashed. */
	async function execute() {
		const state = copy(world.stored);
		const { executionId } = world;
		const crash = Promise.withResolvers();
		let isDead = false;
		const step = async () => {
			isDead ||= world.stepsUntilCrash-- <= 0;
			if (!isDead) return;
			crash.resolve('crashed');
			await new Promise(() => {});
		};
		const store = { ...keys, add: async (key) => (await step(), keys.add(key)) };
		const source = async (_question, node) => {
			const real = setup.sources.find(({ name }) => name === node);
			const slowed =
				(method) =>
				async (...args) => {
					await step();
					const result = await real[method](...args);
					world.now += world.callTakesMs;
					await step();
					return result;
				};
			return { ...real, call: slowed('call'), carryOn: slowed('carryOn') };
		};
		const agent = async ({ items, from }) => {
			state.run ??= await startRun(questionInputs(setup), executionId);
			if (state.run.questions.every(({ ending }) => ending))
				throw new Error('An item came after the answers');
			stopClocks(state.board, world.now);
			const host = {
				executionId,
				limiters: new Limiters({ clock: systemClock }),
				clock: { now: () => world.now, sleep: async (ms) => void (world.now += ms) },
				approvalBranch: 'waitNode',
				audit: new AuditLog({ show: (row) => isDead || world.rows.push(row) }),
				board: state.board,
				journal: new Journal(store, state.journal),
				files: world.storage.of(executionId),
				hasPendingNodes: state.stack.length > 0,
				model: async () => model,
				source,
			};
			const result = await runPass(
				state.run,
				host,
				items.map((item) => readReturned(item, state.run.id, from)),
			);
			if (result.fault) throw result.fault;
			state.board.executionId = executionId;
			const outgoing = result.outgoing?.map(({ approval }) => approval) ?? [];
			world.itemCount += outgoing.length;
			const paths = [...Map.groupBy(outgoing, pathOf)].sort(([a], [b]) => a.localeCompare(b));
			state.stack.unshift(...paths.map(([node, calls]) => ({ node, items: calls })));
		};
		const toAgent = (items, from) =>
			items.length > 0 && state.stack.unshift({ node: 'agent', items, from });
		/** True if it parks. */
		const wait = async ({ node: nodeId, items, isPassedThrough }) => {
			const { board } = state;
			if (isPassedThrough || board.executionId !== executionId)
				return void toAgent(items.map(after), 'Rule');
			const termsAt = async (place) => termsFor(items[place]);
			const bypassing = await admitCalls(board, {
				nodeId,
				calls: items,
				originOf: () => ({}),
				termsAt,
				badTerms: 'blocksCall',
			});
			const send = async (notice) => (world.notices.push({ ...notice, executionId }), {});
			const asker = {
				nodeId,
				now: catchUpClocks(board, world.now),
				undelivered: 'failsQuestion',
				send,
				warn() {},
			};
			const next = await waitStep(board, asker, bypassing, state.stack.length > 0);
			if (next.kind === 'passOn') toAgent([items[next.place]], 'Rule');
			const leaving = next.closed ?? [next.waiting ?? []].flat();
			toAgent(
				leaving.map(({ posting }) => after(posting.shown)),
				'Rule',
			);
			return next.kind === 'park';
		};
		const run = async () => {
			state.journal.isBehind ||= executionId !== '1';
			for (let nodes = 0; state.stack.length > 0; nodes++) {
				expect(nodes).toBeLessThan(1_000);
				const next = state.stack.shift();
				if (next.node === 'agent') await agent(next);
				else if (next.node === 'rule')
					toAgent(
						next.items.map((item) => ({ ...item, decision: 'accept' })),
						'Rule',
					);
				else if (next.node !== 'filter' && (await wait(next))) {
					state.stack.unshift(next);
					startClocks(state.board, world.now);
					break;
				}
			}
			world.stored = copy(state);
			expect(runShape.safeParse(world.stored.run).error).toBeUndefined();
			expect(boardShape.safeParse(world.stored.board).error).toBeUndefined();
			return state.stack.length > 0 ? 'parked' : 'end';
		};
		world.status = await Promise.race([run(), crash.promise]);
		world.stepsUntilCrash = Infinity;
	}

	function resume(by) {
		world.stored.stack[0].isPassedThrough = by === 'timer';
		if (by === 'request') stopClocks(world.stored.board, world.now);
		return execute();
	}

	const visit = ({ requestId, approver }, submission) =>
		answerVisit(
			{
				link: { target: { kind: 'request', requestId }, approver: approver.name },
				phase: 'parked',
				nextLink: () => '',
				submission,
				wantsJson: true,
				now: world.now,
			},
			world.stored.board,
		);

	return Object.assign(world, {
		start: execute,
		open: async (notice) => (await visit(notice)).body.calls,
		/** Decides each open call of a link, and returns the reply once the execution has gone on. */
		async vote(notice, decide = () => ({ decision: 'accept' }), onConfirmed = () => {}) {
			const calls = (await world.open(notice)) ?? notice.calls;
			const decisions = calls.map((call) => ({ callId: call.callId, ...decide(call) }));
			const reply = await visit(notice, { isJson: true, body: JSON.stringify({ decisions }) });
			if (!reply.isVote) return reply;
			onConfirmed(calls, decisions);
			await resume('request');
			return reply;
		},
		alarm() {
			world.now = Math.max(world.now, nextDueAt(world.stored.board) + 1);
			return resume('request');
		},
		/** n8n's own timer, which passes the wait node's input through. */
		timer: () => resume('timer'),
		snapshot: () => copy(world.stored),
		/** n8n writes an older snapshot over the present one, and resumes it. */
		replay(snapshot) {
			world.stored = copy(snapshot);
			return resume('timer');
		},
		retry() {
			world.executionId += '+';
			return execute();
		},
		answers: () =>
			world.stored.run.questions.map((question) => answerOf(world.stored.run, question)),
	});
}
