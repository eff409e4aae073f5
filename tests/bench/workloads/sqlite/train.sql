-- SPDX-License-Identifier: GPL-2.0
CREATE TABLE settings AS SELECT 200000 AS orders, 9000 AS customers, 7919 AS stride;
