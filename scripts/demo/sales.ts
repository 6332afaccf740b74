import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { type DbHub, startDbHub } from '../standIns/dbhub';

/** Ten weeks of sales up to today. Remainders stand in for chance, so that every demo has like figures. */
const TABLES = `
	CREATE TABLE sales (day TEXT, region TEXT, product TEXT, units INTEGER, revenue INTEGER);
	WITH RECURSIVE
		days (age) AS (SELECT 0 UNION ALL SELECT age + 1 FROM days WHERE age < 69),
		regions (region, size) AS (VALUES ('North', 11), ('South', 7), ('East', 9), ('West', 5)),
		products (product, price) AS (VALUES
			('Standing desk', 420), ('Office chair', 260), ('Monitor arm', 95),
			('Desk lamp', 48), ('Bookshelf', 180), ('Whiteboard', 130)),
		sold AS (
			SELECT *, (age / 3 * (age + size) + price) % size + (70 - age) / 24 + 300 / price AS units
			FROM days, regions, products)
	INSERT INTO sales
	SELECT date('now', 'localtime', -age || ' days'), region, product, units, units * price FROM sold;`;

/** The real DBHub, read-only, on a shop's sales in a SQLite file that is made in `folder`. */
export function startSalesServer(folder: string): Promise<DbHub> {
	const file = join(folder, 'sales.db');
	const database = new DatabaseSync(file);
	database.exec(TABLES);
	database.close();
	return startDbHub(file, { isReadOnly: true, parent: folder });
}
