-- SPDX-License-Identifier: GPL-2.0
-- Loads, indexes, joins, sorts and updates a small order book sized by the table "settings".
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE purchase(id INTEGER PRIMARY KEY, customer INTEGER, cents INTEGER, note TEXT);
CREATE INDEX purchase_customer ON purchase(customer, cents);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n, settings WHERE i < customers)
INSERT INTO customer SELECT i, printf('%x-%d', i * stride, i % 97), i * stride % 41 FROM n, settings;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n, settings WHERE i < orders)
INSERT INTO purchase SELECT i, i * stride % customers + 1, i * i % 50021, printf('item %d lot %x', i % 1013, i * stride % 65521) FROM n, settings;
CREATE INDEX purchase_note ON purchase(note);
SELECT count(*), sum(total) FROM (SELECT region, sum(cents) AS total FROM purchase JOIN customer ON customer.id = customer GROUP BY region);
SELECT count(*) FROM purchase WHERE note LIKE '%1_ lot a%';
SELECT count(DISTINCT substr(note, 6, 9)) FROM purchase;
SELECT sum(place) FROM (SELECT rank() OVER (PARTITION BY customer % 50 ORDER BY cents) AS place FROM purchase);
SELECT sum((SELECT max(cents) FROM purchase WHERE customer = customer.id)) FROM customer;
SELECT count(*) FROM purchase a JOIN purchase b ON a.customer = b.customer AND a.cents < b.cents;
UPDATE purchase SET cents = cents + length(note), note = upper(note) WHERE id % 3 = 0;
DELETE FROM purchase WHERE cents % 5 = 0;
SELECT count(*), sum(length(notes)) FROM (SELECT group_concat(note) AS notes FROM purchase GROUP BY cents % 3001 ORDER BY 1);
