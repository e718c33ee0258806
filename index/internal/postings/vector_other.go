//go:build !amd64

package postings

// These leave all the work to the plain forms.

func andVector(_, _, _ []uint64) (count, done int)          { return 0, 0 }
func maskedVector(_, _ []uint64, _, _ uint64) (n, done int) { return 0, 0 }
func filledVector(_, _ []uint64, _ int) (n, done int)       { return 0, 0 }
func intersectVector(_, _, _ []uint64) (n, short, long int) { return 0, 0, 0 }
