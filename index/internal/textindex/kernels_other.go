//go:build !amd64

package textindex

// These leave all the work to the plain forms.

func prefixSumsVector(*[BlockSize]uint32, []byte, int, uint, uint32) bool { return false }

func scoreVector(_ *[BlockSize]uint64, _, _ *[BlockSize]uint32, _ int, _ *Scorer) bool { return false }

func unpackPlusOneVector(*[BlockSize]uint32, []byte, int, uint) bool { return false }

func markReachingVector(_, _ []uint64, _ uint32) bool { return false }
