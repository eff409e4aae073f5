// SPDX-License-Identifier: GPL-2.0
// A mix of object, string, JSON and array work. "train" and "ref" differ in seed and proportions.
var ref = input === "ref";
var state = ref ? 977 : 13;
function random(n) {
  state = (state * 16807) % 2147483647;
  return state % n;
}

function Node(key) { this.key = key; this.left = this.right = null; }
Node.prototype.insert = function (key) {
  var side = key < this.key ? "left" : "right";
  if (this[side]) this[side].insert(key); else this[side] = new Node(key);
};
Node.prototype.height = function () {
  return 1 + Math.max(this.left ? this.left.height() : 0, this.right ? this.right.height() : 0);
};
function tree(count) {
  var root = new Node(500000);
  for (var i = 0; i < count; i++) root.insert(random(1000000));
  return root.height();
}

function records(count) {
  var rows = [];
  for (var i = 0; i < count; i++) rows.push({ id: i, name: "user" + random(5000).toString(36), tags: [random(9), random(90)] });
  return JSON.parse(JSON.stringify(rows))
    .filter(function (row) { return /^user[0-9]?[a-m]/.test(row.name); })
    .sort(function (a, b) { return a.tags[1] - b.tags[1] || a.id - b.id; })
    .map(function (row) { return row.name.replace(/[aeiou]/g, "_").toUpperCase(); })
    .join(",").length;
}

function distance(length) {
  var a = "", b = "", previous = [], i, j;
  for (i = 0; i < length; i++) { a += "acgt".charAt(random(4)); b += "acgt".charAt(random(4)); }
  for (j = 0; j <= length; j++) previous[j] = j;
  for (i = 1; i <= length; i++) {
    var row = [i];
    for (j = 1; j <= length; j++)
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    previous = row;
  }
  return previous[length];
}

var sum = 0;
for (var round = 0; round < (ref ? 14 : 16); round++)
  sum += tree(ref ? 9000 : 7000) + records(ref ? 4000 : 4500) + distance(ref ? 210 : 230);
print(sum);
