// With WAY = 1 the nodes have eight shapes in place of one, which defeats V8's inline caches.
const nodes = Array.from({ length: 1000 }, (_, n) => ({ [`field${(n % 8) * WAY}`]: 0, size: n }));
function visit() {
  let sum = 0;
  for (let n = 0; n < nodes.length; n++) sum += nodes[n].size;
  return sum;
}
let whole = 0;
for (let pass = 0; pass < 15000; pass++) whole ^= visit();
console.log(whole);
