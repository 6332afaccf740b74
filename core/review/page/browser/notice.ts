import { all, create, setText } from './dom';
import type { Reply } from './link';

/** Puts where things stand in the place of the request. */
export function showNotice({ title = '', message, html }: Reply): void {
	const [main] = all('main');
	if (html) main.innerHTML = html;
	else {
		const parts = [create('h1', {}, title), create('p', {}), create('div', { id: 'progress' })];
		main.replaceChildren(create('section', { className: 'notice', role: 'status' }, ...parts));
	}
	const [notice] = all('.notice');
	if (message) setText('.notice > p', message);
	if (all('#following').length === 0) notice.append(create('p', { id: 'following' }));
	document.title = title;
	notice.tabIndex = -1;
	notice.focus();
}

export function showProgress(html: string): void {
	all('#progress')[0].innerHTML = html;
}

export function sayWhatFollows(text: string): void {
	setText('#following', text);
}
