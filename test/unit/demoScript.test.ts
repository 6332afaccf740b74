import { demoScript, UNDERSTOOD } from '../../scripts/demo/script';
import { TICKET_EXAMPLES } from '../../scripts/demo/script/helpdesk';

const ask = (question, earlier = [], tool = 'list_tickets') =>
	demoScript({
		question,
		texts: [...earlier.flatMap((each) => [each, 'T-103 is closed.']), question],
		tools: [{ name: tool }],
		turn: 0,
		results: [],
	});

test.each([
	['Is T-101 closed?', 'get_ticket', { id: 'T-101' }],
	['Is it closed?', 'get_ticket', { id: 'T-102' }],
	['Close it: like T-101', 'close_ticket', { id: 'T-102', resolution: 'like T-101' }],
	['Please close t-101', 'close_ticket', { id: 'T-101', resolution: 'Solved.' }],
	['Which tickets are closed?', 'list_tickets', { status: 'closed' }],
	['Create a ticket: close the gate', 'create_ticket', { title: 'close the gate' }],
])('after a question about T-102, "%s" calls %s', (question, name, args) => {
	expect(ask(question, ['Show T-102'])).toEqual({ calls: [{ name, args }] });
});

test('it understands each example that it gives, after the ones before', () => {
	for (const [place, example] of TICKET_EXAMPLES.entries())
		expect(ask(example, TICKET_EXAMPLES.slice(0, place)).text).not.toBe(UNDERSTOOD);
	expect(ask('What did I ask before?', ['Hello', 'Show T-102']).text).toBe('You asked: Show T-102');
});

test.each([
	["Don't close T-101", 'list_tickets'],
	['Close it', 'list_tickets'],
	['Close T-101, then order a pizza', 'list_tickets'],
	['Should I delete the cancelled orders?', 'execute_sql'],
	['Who is our best customer?', 'search_objects'],
	['Show T-101', 'another_tool'],
])('for "%s" with %s, it calls nothing and says what it understands', (question, tool) => {
	expect(ask(question, [], tool)).toEqual({ text: UNDERSTOOD });
});
