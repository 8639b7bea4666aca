import { scratch } from "./scratch.ts";

// Docker's default seccomp profile for x64, without added capabilities (moby/profiles at cd3bed8).
// The profile lists what it allows. This gives the numbers of all other calls, and its rules on arguments.
const FILTER = `import ctypes, os, struct, sys
REFUSED = """103 134 136 139 153 155-156 163-185 212 227 236-239 246 248-250 256 272 279 298 300 304 308 312-313 320-321
  323 336-423 425-433 438 440 442-443 450 459-461"""
SOCKET, CLONE, PERSONALITY, CLONE3, LAST_KNOWN = 41, 56, 135, 435, 466
AF_ALG, AF_VSOCK, NEW_NAMESPACES = 38, 40, 0x7E020000
EQUAL, ABOVE, AT_LEAST, ANY_BIT = 0x15, 0x25, 0x35, 0x45
ALLOW, EPERM, ENOSYS = ((0x06, 0, 0, action) for action in (0x7FFF0000, 0x50001, 0x50026))
NUMBER, FIRST_ARGUMENT = (0x20, 0, 0, 0), (0x20, 0, 0, 16)
def when(test, value, *then): return [(test, 0, len(then), value), *then]
def among(values, action): return [rule for value in values for rule in when(EQUAL, value, action)]

rules = [NUMBER, *when(ABOVE, LAST_KNOWN, ENOSYS), *when(EQUAL, CLONE3, ENOSYS)]
for ends in (span.split("-") for span in REFUSED.split()):
    rules += when(AT_LEAST, int(ends[0]), (ABOVE, 1, 0, int(ends[-1])), EPERM)
rules += when(EQUAL, SOCKET, FIRST_ARGUMENT, *among((AF_ALG, AF_VSOCK), EPERM), ALLOW)
rules += when(EQUAL, CLONE, FIRST_ARGUMENT, *when(ANY_BIT, NEW_NAMESPACES, EPERM), ALLOW)
rules += when(EQUAL, PERSONALITY, FIRST_ARGUMENT, *among((0, 8, 0x20000, 0x20008, 0xFFFFFFFF), ALLOW), EPERM)
rules.append(ALLOW)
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
