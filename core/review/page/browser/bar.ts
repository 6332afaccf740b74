import { all, setText } from './dom';

type Lock = 'arriving' | 'sending' | 'expired';

const STILL_MS = 700;
const locks = new Set<Lock>();

export const BUSY = 'Waiting for other calls to finish…';

export function isLocked(lock: Lock): boolean {
	return locks.has(lock);
}

/** The buttons work while nothing locks them. */
export function setLock(lock: Lock, isOn: boolean): void {
	if (isOn) locks.add(lock);
	else locks.delete(lock);
	for (const button of all<HTMLButtonElement>('.buttons button')) button.disabled = locks.size > 0;
}

export function showProblem(message: string): void {
	setText('#problem', message);
}

/** A tap that was meant for the last request must not decide this one, so the finger has to rest first. */
export function lockUntilStill(): void {
	let timer: number | undefined;
	const restart = (): void => {
		clearTimeout(timer);
		timer = setTimeout(() => {
			removeEventListener('pointerdown', restart);
			setLock('arriving', false);
		}, STILL_MS);
	};
	setLock('arriving', true);
	addEventListener('pointerdown', restart);
	restart();
}
