import { scratch } from "./scratch.ts";

// What matters of Docker's default seccomp profile, replayed: without added capabilities, it fails these calls.
// The numbers are those of x64: unshare, setns, mount, umount2, pivot_root, bpf, keyctl, kcmp and pidfd_getfd.
const FILTER = `import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0)]
for number in (272, 308, 165, 166, 155, 321, 250, 312, 438):
    rules += [(0x15, 0, 1, number), (0x06, 0, 0, 0x00050001)]
rules.append((0x06, 0, 0, 0x7FFF0000))
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(program)), 0, 0) == 0
os.execvp(sys.argv[1], sys.argv[1:])
`;

/** The program and arguments that run `words` as in a container. */
export function inContainer(words) {
  return ["python3", [`${scratch({ "filter.py": FILTER })}/filter.py`, ...words]];
}
