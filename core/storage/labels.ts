import type { Call } from '../calls/call';
import type { FileLabel } from './fileStore';

export function wholeResultLabel({ id }: Call): FileLabel {
	return { fileName: `result-${id}.txt`, mimeType: 'text/plain' };
}

export function chartProperty(index: number): string {
	return index === 0 ? 'chart' : `chart_${index}`;
}

export function chartLabel(index: number): FileLabel {
	return { fileName: `${chartProperty(index)}.png`, mimeType: 'image/png' };
}
