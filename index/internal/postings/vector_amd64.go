package postings

import "golang.org/x/sys/cpu"

// Each vector form does whole vectors only, and returns how far it read. They use
// AVX2 and not AVX-512: the lists come from outside the core's cache, where wider
// vectors wait just as long, and on many Xeons would slow the clock for all else.

func hasVectors() bool { return cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT }

func andVector(out, a, b []uint64) (count, done int) {
	done = len(out) &^ 7
	if done == 0 || !hasVectors() {
		return 0, 0
	}
	return andAVX2(&out[0], &a[0], &b[0], done), done
}

func maskedVector(out, list []uint64, mask, want uint64) (n, done int) {
	done = len(list) &^ 3
	if done == 0 || !hasVectors() {
		return 0, 0
	}
	return maskedAVX2(&out[0], &list[0], done, mask, want), done
}

func filledVector(out, words []uint64, first int) (n, done int) {
	done = len(words) &^ 3
	if done == 0 || !hasVectors() {
		return 0, 0
	}
	return filledAVX2(&out[0], &words[0], done, first), done
}

func intersectVector(out, short, long []uint64) (n, shortDone, longDone int) {
	if len(short) < 4 || len(long) < 8 || !hasVectors() {
		return 0, 0, 0
	}
	return intersectAVX2(&out[0], &short[0], &long[0], len(short), len(long))
}

//go:noescape
func andAVX2(out, a, b *uint64, words int) int

//go:noescape
func maskedAVX2(out, list *uint64, length int, mask, want uint64) int

//go:noescape
func filledAVX2(out, words *uint64, length, first int) int

//go:noescape
func intersectAVX2(out, short, long *uint64, shortLength, longLength int) (n, shortDone, longDone int)
