// The page works without this script. It adds the countdown, and turns n8n's own replies into words.
const form = document.querySelector('form');
const RETRY_MS = 300;
const SLOWEST_RETRY_MS = 2000;
const FAILURES = 20;
const BUSY = 'Waiting for other calls to finish…';

function conclude(title, message) {
	const notice = Object.assign(document.createElement('section'), {
		className: 'notice',
		role: 'status',
		tabIndex: -1,
	});
	notice.append(
		Object.assign(document.createElement('h1'), { textContent: title }),
		Object.assign(document.createElement('p'), { textContent: message }),
	);
	document.querySelector('main').replaceChildren(notice);
	document.title = title;
	notice.focus();
}

function disableButtons(isDisabled) {
	for (const button of form.querySelectorAll('button')) button.disabled = isDisabled;
}

function complain(message) {
	const problem = Object.assign(document.getElementById('problem'), {
		hidden: false,
		textContent: message,
	});
	problem.scrollIntoView();
	disableButtons(false);
}

async function send(body) {
	try {
		const response = await fetch(location.href, {
			method: body ? 'POST' : 'GET',
			body,
			headers: { Accept: 'application/json' },
		});
		return { status: response.status, reply: await response.json().catch(() => ({})) };
	} catch {
		return { status: 0, reply: {} };
	}
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// While the execution runs somebody else's calls, the page waits, and so does the approver's clock.
const isBusy = ({ status, reply }) => status === 409 && /running/.test(reply.message);

// Sending again is safe, since only a link's first decision counts.
async function submit(body) {
	// n8n refuses with 409 or 500 before it resumes. A lost reply or a proxy's error leaves that open.
	let mayHaveCounted = false;
	for (let tries = 1, failures = 0; failures < FAILURES; tries++) {
		const answer = await send(body);
		const { status, reply } = answer;
		if (reply.decided === true) return conclude(reply.title, reply.message);
		if (reply.decided === false && [400, 413].includes(status)) return complain(reply.reason);
		const yours = mayHaveCounted
			? 'The connection failed on the way, so your decision may or may not be the one that counted.'
			: 'Your decision was not recorded.';
		if (isBusy(answer)) {
			document.getElementById('countdown').textContent = BUSY;
		} else if (reply.decided === false) {
			return conclude(reply.title, `${reply.message} ${yours}`);
		} else if (status === 200 || status === 404 || /finished/.test(reply.message)) {
			return conclude(
				'No longer waiting',
				`This request was already decided, has expired, or its workflow has ended. ${yours}`,
			);
		} else {
			failures++;
			mayHaveCounted ||= status === 0 || status > 500;
		}
		await pause(isBusy(answer) ? Math.min(tries * RETRY_MS, SLOWEST_RETRY_MS) : RETRY_MS);
	}
	complain(
		mayHaveCounted
			? 'n8n cannot be reached, and your decision may not have arrived. Try again: it can only count once.'
			: 'Your decision was not recorded, because n8n could not take it. You can try again.',
	);
}

function timeLeft(seconds) {
	if (seconds < 120) return `${seconds} s`;
	return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

async function countDown() {
	const countdown = document.getElementById('countdown');
	let deadline = Date.now() + Number(form.dataset.remaining);
	for (let isStopped = false; ; ) {
		const seconds = Math.max(0, Math.floor((deadline - Date.now()) / 1000));
		if (!form.querySelector('button').disabled)
			countdown.textContent = isStopped ? BUSY : `${timeLeft(seconds)} left`;
		countdown.classList.toggle('soon', seconds <= 10);
		await pause(250);
		if (Date.now() < deadline) continue;
		// The clock may have stood still meanwhile, which only n8n knows.
		const answer = await send();
		isStopped = isBusy(answer);
		if (answer.reply.calls) deadline = Date.now() + answer.reply.remainingMs;
		else if (isStopped || answer.status === 0) await pause(SLOWEST_RETRY_MS);
		else break;
	}
	countdown.textContent = 'Expired';
	disableButtons(true);
}

if (form) {
	countDown();
	form.addEventListener('submit', (event) => {
		event.preventDefault();
		const body = new URLSearchParams(new FormData(form, event.submitter));
		disableButtons(true);
		submit(body);
	});
}
