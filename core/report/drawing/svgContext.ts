import { type JsonObject, mapValues } from '../../json';
import { widthOf } from './font';

const TURN = 2 * Math.PI;
const ANCHORS: Record<string, string> = { center: 'middle', right: 'end', end: 'end' };
/** How far below the given point the letters stand, as a share of the font's size. */
const BASELINES: Record<string, number> = { top: 0.8, middle: 0.35, bottom: -0.2 };

const initialStyle = {
	fillStyle: 'black',
	strokeStyle: 'black',
	lineWidth: 1,
	lineJoin: 'miter',
	font: '10px',
	textAlign: 'left',
	textBaseline: 'alphabetic',
	transforms: '',
};

/**
 * The part of a canvas that Chart.js draws our charts with, written down as SVG. A real canvas is a
 * native module of 35 MB for each platform. Nothing is clipped, as the scales hold every value.
 */
export class SvgContext {
	fillStyle = initialStyle.fillStyle;
	strokeStyle = initialStyle.strokeStyle;
	lineWidth = initialStyle.lineWidth;
	lineJoin = initialStyle.lineJoin;
	font = initialStyle.font;
	textAlign = initialStyle.textAlign;
	textBaseline = initialStyle.textBaseline;
	transforms = initialStyle.transforms;
	readonly canvas: { width: number; height: number; getContext: () => SvgContext };
	private readonly saved: JsonObject[] = [];
	private elements: string[] = [];
	private path = '';

	constructor(width: number, height: number) {
		this.canvas = { width, height, getContext: () => this };
	}

	toSvg(): string {
		const { width, height } = this.canvas;
		return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="DejaVu Sans">${this.elements.join('')}</svg>`;
	}

	save(): void {
		this.saved.push(mapValues(initialStyle, (_, name) => Reflect.get(this, name)));
	}

	restore(): void {
		Object.assign(this, this.saved.pop());
	}

	resetTransform(): void {
		this.transforms = '';
	}

	setTransform(...matrix: number[]): void {
		this.transforms = `matrix(${matrix.join(' ')})`;
	}

	translate(x: number, y: number): void {
		this.transforms += ` translate(${x} ${y})`;
	}

	rotate(angle: number): void {
		this.transforms += ` rotate(${(angle * 360) / TURN})`;
	}

	/** Chart.js only ever clears the whole canvas. */
	clearRect(): void {
		this.elements = [];
	}

	clip(): void {}

	setLineDash(): void {}

	beginPath(): void {
		this.path = '';
	}

	closePath(): void {
		if (this.path) this.path += 'Z';
	}

	moveTo(x: number, y: number): void {
		this.path += `M${x} ${y}`;
	}

	lineTo(x: number, y: number): void {
		this.path += `${this.path ? 'L' : 'M'}${x} ${y}`;
	}

	rect(x: number, y: number, width: number, height: number): void {
		this.path += `M${x} ${y}h${width}v${height}h${-width}Z`;
	}

	arc(x: number, y: number, radius: number, from: number, to: number, isBackward = false): void {
		const direction = isBackward ? -1 : 1;
		const asked = (to - from) * direction;
		const sweep = asked >= TURN - 1e-9 ? TURN : ((asked % TURN) + TURN) % TURN;
		const pointAt = (share: number): [number, number] => {
			const angle = from + direction * sweep * share;
			return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
		};
		this.lineTo(...pointAt(0));
		// In halves, because one SVG arc cannot be a whole circle.
		for (const share of [0.5, 1])
			this.path += `A${radius} ${radius} 0 0 ${isBackward ? 0 : 1} ${pointAt(share).join(' ')}`;
	}

	fill(): void {
		this.add('path', `d="${this.path}" fill="${this.fillStyle}"`);
	}

	stroke(): void {
		this.add('path', `d="${this.path}" ${this.strokeAttributes()}`);
	}

	fillRect(x: number, y: number, width: number, height: number): void {
		this.add('path', `d="M${x} ${y}h${width}v${height}h${-width}Z" fill="${this.fillStyle}"`);
	}

	measureText(text: string): { width: number } {
		return { width: widthOf(String(text), this.fontSize()) };
	}

	fillText(text: string, x: number, y: number): void {
		const size = this.fontSize();
		const baseline = y + size * (BASELINES[this.textBaseline] ?? 0);
		const anchor = ANCHORS[this.textAlign] ?? 'start';
		this.add(
			'text',
			`x="${x}" y="${baseline}" font-size="${size}" text-anchor="${anchor}" fill="${this.fillStyle}"`,
			String(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
		);
	}

	private strokeAttributes(): string {
		return `fill="none" stroke="${this.strokeStyle}" stroke-width="${this.lineWidth}" stroke-linejoin="${this.lineJoin}"`;
	}

	private fontSize(): number {
		return Number(/([\d.]+)px/.exec(this.font)?.[1]);
	}

	private add(element: string, attributes: string, content = ''): void {
		const transform = this.transforms && ` transform="${this.transforms}"`;
		this.elements.push(`<${element} ${attributes}${transform}>${content}</${element}>`);
	}
}
