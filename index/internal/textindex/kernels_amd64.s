#include "textflag.h"

// The number of each lane.
DATA laneNumbers<>+0(SB)/8, $0x0000000100000000
DATA laneNumbers<>+8(SB)/8, $0x0000000300000002
DATA laneNumbers<>+16(SB)/8, $0x0000000500000004
DATA laneNumbers<>+24(SB)/8, $0x0000000700000006
GLOBL laneNumbers<>(SB), RODATA|NOPTR, $32

// SPREAD fills the lanes of y, whose lower half is x, with a register.
#define SPREAD(register, x, y) \
	VMOVD        register, x \
	VPBROADCASTD x, y

// Eight values take width bytes. Each half of a vector is loaded from where its first value
// starts, and a shuffle and a shift bring each value to the bottom of its lane.
//
// PREPARE takes the width in CX. It leaves in BX the byte at which the upper half is loaded,
// in Y11 7, in Y12 the shifts, in Y13 the shuffle, in Y14 the mask of a value, and in Y9 minus one.
#define PREPARE \
	MOVQ       CX, BX \
	SHRQ       $1, BX \
	SPREAD(CX, X0, Y0) \
	VPMULLD    laneNumbers<>(SB), Y0, Y0 \
	LEAQ       (BX*8), AX \
	SPREAD(AX, X1, Y1) \
	VPERM2I128 $0x08, Y1, Y1, Y1 \
	VPSUBD     Y1, Y0, Y0 \
	MOVL     $7, AX \
	SPREAD(AX, X11, Y11) \
	VPAND    Y11, Y0, Y12 \
	VPSRLD   $3, Y0, Y13 \
	MOVL     $0x01010101, AX \
	SPREAD(AX, X1, Y1) \
	VPMULLD  Y1, Y13, Y13 \
	MOVL     $0x03020100, AX \
	SPREAD(AX, X1, Y1) \
	VPADDD   Y1, Y13, Y13 \
	MOVL     $1, AX \
	SHLL     CX, AX \
	DECL     AX \
	SPREAD(AX, X14, Y14) \
	VPCMPEQD Y9, Y9, Y9

// UNPACK leaves in Y0 the eight values at SI, each plus one.
#define UNPACK \
	VMOVDQU     (SI), X0 \
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0 \
	VPSHUFB     Y13, Y0, Y0 \
	VPSRLVD     Y12, Y0, Y0 \
	VPAND       Y14, Y0, Y0 \
	VPSUBD      Y9, Y0, Y0

// func unpackPlusOneAVX2(out *uint32, data *byte, n int, width uint)
TEXT ·unpackPlusOneAVX2(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ n+16(FP), DX
	MOVQ width+24(FP), CX
	PREPARE

loop:
	UNPACK
	VMOVDQU Y0, (DI)
	ADDQ    CX, SI
	ADDQ    $32, DI
	SUBQ    $8, DX
	JG      loop
	VZEROUPPER
	RET

// func prefixSumsAVX2(out *uint32, data *byte, n int, width uint, base uint32)
TEXT ·prefixSumsAVX2(SB), NOSPLIT, $0-36
	MOVQ out+0(FP), DI
	MOVQ data+8(FP), SI
	MOVQ n+16(FP), DX
	MOVQ width+24(FP), CX
	MOVL base+32(FP), AX
	SPREAD(AX, X10, Y10)
	PREPARE

loop:
	UNPACK

	// Sum within each half, add the lower half's total to the upper, and add what came before.
	VPSLLDQ    $4, Y0, Y1
	VPADDD     Y1, Y0, Y0
	VPSLLDQ    $8, Y0, Y1
	VPADDD     Y1, Y0, Y0
	VPSHUFD    $0xff, Y0, Y1
	VPERM2I128 $0x08, Y1, Y1, Y1
	VPADDD     Y1, Y0, Y0
	VPERMD     Y0, Y11, Y1
	VPADDD     Y10, Y0, Y0
	VPADDD     Y1, Y10, Y10
	VMOVDQU    Y0, (DI)

	ADDQ CX, SI
	ADDQ $32, DI
	SUBQ $8, DX
	JG   loop
	VZEROUPPER
	RET

// func scoreAVX2(out *uint64, freqs, lengths *uint32, n int, fixed, perToken, weight, reserve float32)
TEXT ·scoreAVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         freqs+8(FP), SI
	MOVQ         lengths+16(FP), BX
	MOVQ         n+24(FP), DX
	VBROADCASTSS fixed+32(FP), Y10
	VBROADCASTSS perToken+36(FP), Y11
	VBROADCASTSS weight+40(FP), Y12
	VBROADCASTSS reserve+44(FP), Y13
	VPCMPEQD     Y9, Y9, Y9

loop:
	VCVTDQ2PS  (SI), Y0
	VCVTDQ2PS  (BX), Y1
	VMULPS     Y11, Y1, Y1
	VADDPS     Y10, Y0, Y2
	VADDPS     Y1, Y2, Y2
	VDIVPS     Y2, Y0, Y0
	VMULPS     Y13, Y0, Y1
	VMULPS     Y12, Y0, Y0
	VCVTTPS2DQ Y0, Y0
	VCVTTPS2DQ Y1, Y1
	VPSUBD     Y9, Y1, Y1

	// Interleave the lower and the upper halves of the results.
	VPUNPCKLDQ Y1, Y0, Y2
	VPUNPCKHDQ Y1, Y0, Y3
	VPERM2I128 $0x20, Y3, Y2, Y0
	VPERM2I128 $0x31, Y3, Y2, Y1
	VMOVDQU    Y0, (DI)
	VMOVDQU    Y1, 32(DI)

	ADDQ $32, SI
	ADDQ $32, BX
	ADDQ $64, DI
	SUBQ $8, DX
	JG   loop
	VZEROUPPER
	RET

// REACHING shifts into AX whether each of the eight sums at an offset from SI reaches Y10 plus one.
#define REACHING(offset) \
	VMOVDQU   offset(SI), Y0 \
	VPHADDD   offset+32(SI), Y0, Y0 \
	VPERMQ    $0xd8, Y0, Y0 \
	VPCMPGTD  Y10, Y0, Y0 \
	VMOVMSKPS Y0, BX \
	SHLQ      $8, AX \
	ORQ       BX, AX

// func markReachingAVX2(bitmap, sums *uint64, words int, points uint32)
TEXT ·markReachingAVX2(SB), NOSPLIT, $0-28
	MOVQ bitmap+0(FP), DI
	MOVQ sums+8(FP), SI
	MOVQ words+16(FP), DX
	MOVL points+24(FP), AX
	DECL AX
	SPREAD(AX, X10, Y10)

loop:
	XORL AX, AX
	REACHING(448)
	REACHING(384)
	REACHING(320)
	REACHING(256)
	REACHING(192)
	REACHING(128)
	REACHING(64)
	REACHING(0)
	MOVQ AX, (DI)
	ADDQ $512, SI
	ADDQ $8, DI
	DECQ DX
	JG   loop
	VZEROUPPER
	RET
