// Tests a regular expression by the sets of places that it can reach, so that no pattern takes exponential time.
// Neither engine will do: Bun's cannot be interrupted, and Node's linear one has no lookarounds.

/** From the places where a piece may start, those where it may end. */
type Piece = (starts: readonly number[]) => number[];

const TOKEN =
  /\((?:\?(?:[:=!]|<[=!]|<[^>]*>))?|(?:[*+?]|\{\d+,?\d*\})\??|\[(?:\\.|[^\]\\])*\]|\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[A-Za-z]|k<[^>]*>|[1-9]\d*|.)|./gs;
const QUANTIFIER = /^(?:([*+?])|\{(\d+)(,?)(\d*)\})/;

/** Whether an engine that backtracks might take long: the pattern repeats a group, or has many choices. */
export function mayBeSlow(pattern: string): boolean {
  const tokens = pattern.match(TOKEN) ?? [];
  const count = (kind: RegExp): number => tokens.filter((token) => kind.test(token)).length;
  const repeatsGroup = tokens.some((token, at) => tokens[at - 1] === ")" && /^([*+]|\{\d)/.test(token));
  return repeatsGroup || count(/^([*+]|\{\d)/) > 3 || count(/^[(?]/) > 12;
}

/** `pattern` has to be valid. A backreference is taken to match any text. */
export function testInSteps(pattern: string, text: string): boolean {
  const tokens = pattern.match(TOKEN) ?? [];
  const everywhere = Array.from({ length: text.length + 1 }, (_, at) => at);
  return choices()(everywhere).length > 0;

  function choices(): Piece {
    const sequences: Piece[][] = [[]];
    for (let token = tokens.shift(); token !== undefined && token !== ")"; token = tokens.shift()) {
      if (token === "|") sequences.push([]);
      else sequences.at(-1)?.push(repeated(token.startsWith("(") ? group(token) : atom(token)));
    }
    return (starts) => [...new Set(sequences.flatMap((pieces) => pieces.reduce((at, piece) => piece(at), starts)))];
  }

  function group(opening: string): Piece {
    const inner = choices();
    const [, behind, sign] = /^\(\?(<?)([=!])$/.exec(opening) ?? [];
    if (!sign) return inner;
    const ends = behind ? new Set(inner(everywhere)) : undefined;
    return (starts) => starts.filter((at) => (ends?.has(at) ?? inner([at]).length > 0) === (sign === "="));
  }

  function atom(token: string): Piece {
    if (/^\\(k<|[1-9])/.test(token)) return (starts) => everywhere.slice(starts.reduce((a, b) => Math.min(a, b), 1e9));
    const one = new RegExp(token, "y");
    return (starts) =>
      starts.flatMap((at) => {
        one.lastIndex = at;
        return one.test(text) ? [one.lastIndex] : [];
      });
  }

  function repeated(piece: Piece): Piece {
    const [whole, sign, from, comma, to] = QUANTIFIER.exec(tokens[0] ?? "") ?? [];
    if (!whole) return piece;
    tokens.shift();
    const least = Math.min(sign ? Number(sign === "+") : Number(from), text.length + 1);
    const most = sign === "?" ? 1 : sign || (comma && !to) ? Infinity : Number(to || from);
    // Remembered by place, so that repeats within repeats add up and do not multiply.
    const known = new Map<number, number[]>();
    const once = (at: number): number[] => known.get(at) ?? (known.set(at, piece([at])).get(at) as number[]);
    return (starts) => {
      let front = [...starts];
      for (let count = 0; count < least; count++) front = [...new Set(front.flatMap(once))];
      const reached = new Set(front);
      for (let count = least; count < most && front.length > 0; count++)
        front = front.flatMap(once).filter((at) => !reached.has(at) && reached.add(at));
      return [...reached];
    };
  }
}
