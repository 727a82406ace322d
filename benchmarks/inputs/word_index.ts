// An index of the words in a text. Most of tsc's work is on the library's declarations.
interface Place {
  line: number;
  column: number;
}

class Index<Key extends string> {
  private places = new Map<Key, Place[]>();

  add(word: Key, place: Place): void {
    this.places.set(word, [...(this.places.get(word) ?? []), place]);
  }

  commonest(count: number): [Key, number][] {
    const sizes = Array.from(this.places, ([word, all]): [Key, number] => [word, all.length]);
    return sizes.sort((a, b) => b[1] - a[1]).slice(0, count);
  }
}

export function indexOf(text: string): Index<string> {
  const index = new Index<string>();
  text.split("\n").forEach((words, line) => {
    for (const found of words.matchAll(/\w+/g)) index.add(found[0], { line, column: found.index ?? 0 });
  });
  return index;
}
