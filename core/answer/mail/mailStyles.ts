const HEADING = 'margin:16px 0 8px;line-height:1.3';
const CELL = 'padding:6px 8px;vertical-align:top';
const MONOSPACE = 'font-family:Menlo,Consolas,monospace;font-size:13px';
const LIST = 'margin:0 0 12px;padding-left:24px';

/** By tag or role. Text keeps the mail's own colour, and the greys suit a dark background too. */
export const STYLES: Record<string, string> = {
	answer:
		'font-family:Helvetica,Arial,sans-serif;font-size:15px;line-height:1.5;overflow-wrap:break-word',
	notice: 'margin:0 0 12px;padding:2px 12px;border-left:4px solid #c2410c',
	scroller: 'margin:0 0 16px;max-width:100%;overflow-x:auto',
	img: 'display:block;max-width:100%;height:auto;margin:0 0 16px',
	p: 'margin:0 0 12px',
	h3: `${HEADING};font-size:16px`,
	h4: `${HEADING};font-size:15px`,
	h5: `${HEADING};font-size:15px`,
	h6: `${HEADING};font-size:15px`,
	ul: LIST,
	ol: LIST,
	blockquote: 'margin:0 0 12px;padding-left:12px;border-left:3px solid #bbb',
	code: MONOSPACE,
	pre: `${MONOSPACE};margin:0 0 12px;padding:8px;border:1px solid #ccc;white-space:pre-wrap`,
	table: 'border-collapse:collapse;font-size:14px;line-height:1.35',
	th: `${CELL};border-bottom:2px solid #888`,
	td: `${CELL};border-bottom:1px solid #ccc`,
};
