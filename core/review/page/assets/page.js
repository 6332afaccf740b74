// The page works without this script. It adds the countdown, and turns n8n's own replies into words.
const form = document.querySelector('form');
const RETRY_MS = 300;
const TRIES = 20;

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

function setBusy(isBusy) {
	for (const button of form.querySelectorAll('button')) button.disabled = isBusy;
}

function complain(message) {
	const problem = Object.assign(document.getElementById('problem'), {
		hidden: false,
		textContent: message,
	});
	problem.scrollIntoView();
	setBusy(false);
}

async function send(body) {
	try {
		const response = await fetch(location.href, {
			method: 'POST',
			body,
			headers: { Accept: 'application/json' },
		});
		return { status: response.status, reply: await response.json().catch(() => ({})) };
	} catch {
		return { status: 0, reply: {} };
	}
}

// Sending again is safe, since only a round's first decision counts.
async function submit(body) {
	// n8n refuses with 409 or 500 before it resumes. A lost reply or a proxy's error leaves that open.
	let mayHaveCounted = false;
	for (let tries = 0; tries < TRIES; tries++) {
		const { status, reply } = await send(body);
		if (reply.decided === true) return conclude(reply.title, reply.message);
		if (reply.decided === false && status === 400) return complain(reply.reason);
		const yours = mayHaveCounted
			? 'The connection failed on the way, so your decision may or may not be the one that counted.'
			: 'Your decision was not recorded.';
		if (reply.decided === false) return conclude(reply.title, `${reply.message} ${yours}`);
		const isOver = status === 200 || status === 404 || /finished/.test(reply.message);
		if (isOver)
			return conclude(
				'No longer waiting',
				`This request was already decided, has expired, or its workflow has ended. ${yours}`,
			);
		mayHaveCounted ||= status === 0 || status > 500;
		await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
	}
	complain(
		mayHaveCounted
			? 'n8n cannot be reached, and your decision may not have arrived. Try again: it can only count once.'
			: 'Your decision was not recorded. The workflow is busy, most likely because somebody else decided first or the request expired. You can try again.',
	);
}

function countDown() {
	const deadline = Date.now() + Number(form.dataset.remaining);
	const countdown = document.getElementById('countdown');
	const tick = () => {
		const seconds = Math.max(0, Math.floor((deadline - Date.now()) / 1000));
		const left =
			seconds < 120
				? `${seconds} s`
				: seconds < 7200
					? `${Math.floor(seconds / 60)} min`
					: `${Math.floor(seconds / 3600)} h`;
		countdown.textContent = Date.now() < deadline ? `${left} left` : 'Expired';
		countdown.classList.toggle('soon', seconds <= 10);
		if (Date.now() < deadline) setTimeout(tick, 250);
		else setBusy(true);
	};
	tick();
}

if (form) {
	countDown();
	form.addEventListener('submit', (event) => {
		event.preventDefault();
		const body = new URLSearchParams(new FormData(form, event.submitter));
		setBusy(true);
		submit(body);
	});
}
