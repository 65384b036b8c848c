"""A filter that lets a process compute and use files, and little else.

Which files it may change is Landlock's business. A call that is not listed here fails.
"""

from __future__ import annotations

import errno
import os
import struct

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _FAIL, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_ANY = 0xFFFFFFFF
_CLONE_THREAD = 0x10000

# For each machine: its audit number, and its column in the tables below.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}

_HARMLESS = """
    read 0 63  write 1 64  close 3 57  stat 4 -  fstat 5 80  lstat 6 -  poll 7 -  lseek 8 62
    mmap 9 222  mprotect 10 226  munmap 11 215  brk 12 214  rt_sigaction 13 134
    rt_sigprocmask 14 135  rt_sigreturn 15 139  pread64 17 67  pwrite64 18 68  readv 19 65
    writev 20 66  access 21 -  pipe 22 -  select 23 -  sched_yield 24 124  mremap 25 216
    msync 26 227  dup 32 23  dup2 33 -  nanosleep 35 101  getitimer 36 102  alarm 37 -
    setitimer 38 103  getpid 39 172  sendfile 40 71  sendto 44 206  recvfrom 45 207
    shutdown 48 210  getsockname 51 204  getpeername 52 205  setsockopt 54 208  getsockopt 55 209
    exit 60 93  uname 63 160  flock 73 32  fsync 74 82  fdatasync 75 83  ftruncate 77 46
    getcwd 79 17  chdir 80 49  fchdir 81 50  rename 82 -  mkdir 83 -  rmdir 84 -  link 86 -
    unlink 87 -  symlink 88 -  readlink 89 -  umask 95 166  gettimeofday 96 169  getrlimit 97 163
    getrusage 98 165  sysinfo 99 179  times 100 153  getuid 102 174  getgid 104 176
    geteuid 107 175  getegid 108 177  getppid 110 173  getgroups 115 158  sigaltstack 131 132
    statfs 137 43  fstatfs 138 44  gettid 186 178  getxattr 191 8  listxattr 194 11  time 201 -
    futex 202 98  sched_getaffinity 204 123  getdents64 217 61  restart_syscall 219 128
    clock_gettime 228 113  clock_getres 229 114  clock_nanosleep 230 115  exit_group 231 94
    epoll_wait 232 -  epoll_ctl 233 21  mkdirat 258 34  newfstatat 262 79  unlinkat 263 35
    renameat 264 38  linkat 265 37  symlinkat 266 36  readlinkat 267 78  faccessat 269 48
    pselect6 270 72  ppoll 271 73  set_robust_list 273 99  epoll_pwait 281 22  eventfd2 290 19
    epoll_create1 291 20  dup3 292 24  pipe2 293 59  renameat2 316 276  getrandom 318 278
    copy_file_range 326 285  statx 332 291  rseq 334 293  faccessat2 439 439
"""
# Landlock does not guard a file's mode, owner or times. Copying sets them, so these succeed
# without any effect.
_IGNORED = """
    madvise 28 233  chmod 90 -  fchmod 91 52  chown 92 -  fchown 93 55  fchownat 260 54
    fchmodat 268 53  utimensat 280 88
"""
_GUARDED = """
    open 2 -  openat 257 56  ioctl 16 29  fcntl 72 25  socketpair 53 199  clone 56 220
    clone3 435 435  kill 62 129  tgkill 234 131  prlimit64 302 261
"""


def build_filter(machine: str, pid: int) -> bytes:
    architecture, column = MACHINES[machine]
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, architecture), (_RETURN, 0, 0, _KILL)]
    program.append((_LOAD, 0, 0, 0))
    for table, action in ((_HARMLESS, _ALLOW), (_IGNORED, _FAIL)):
        for number in _numbers(table, column).values():
            program += [(_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, action)]

    refuse = _FAIL | errno.EPERM
    # Older Landlock lets a file that is opened for reading be truncated.
    truncating = (os.O_TRUNC | 3, [os.O_TRUNC, os.O_TRUNC | 3], refuse, _ALLOW)
    # For each call: the argument, a mask, some values, the action on a match, and otherwise.
    guards: dict[str, tuple[int, int, list[int], int, int]] = {
        "open": (1, *truncating),
        "openat": (2, *truncating),
        # TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
        "ioctl": (
            1,
            _ANY,
            [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451],
            _ALLOW,
            _FAIL | errno.ENOTTY,
        ),
        # Duplicates, flags and locks; nothing that asks for a signal.
        "fcntl": (1, _ANY, [0, 1, 2, 3, 4, 5, 6, 7, 1030], _ALLOW, refuse),
        "socketpair": (1, 0xF, [1], _ALLOW, refuse),  # A stream cannot be readdressed.
        "clone": (0, _CLONE_THREAD, [_CLONE_THREAD], _ALLOW, refuse),
        "clone3": (0, 0, [], _ALLOW, _FAIL | errno.ENOSYS),  # The C library then tries `clone`.
        "kill": (0, _ANY, [pid], _ALLOW, refuse),
        "tgkill": (0, _ANY, [pid], _ALLOW, refuse),
        "prlimit64": (0, _ANY, [0], _ALLOW, refuse),
    }
    for name, number in _numbers(_GUARDED, column).items():
        argument, mask, values, on_match, otherwise = guards[name]
        check = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask)]
        for value in values:
            check += [(_JUMP_IF_EQUAL, 0, 1, value), (_RETURN, 0, 0, on_match)]
        check.append((_RETURN, 0, 0, otherwise))
        program += [(_JUMP_IF_EQUAL, 0, len(check), number), *check]
    program.append((_RETURN, 0, 0, refuse))
    return b"".join([struct.pack("=HBBI", *instruction) for instruction in program])


def _numbers(table: str, column: int) -> dict[str, int]:
    words = table.split()
    pairs = zip(words[::3], words[column + 1 :: 3])
    return {name: int(number) for name, number in pairs if number != "-"}
