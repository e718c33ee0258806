#include "textflag.h"

// For each set of a vector's four lanes, the bytes here number the halves of those lanes.
DATA lanes<>+0(SB)/8, $0x0100010001000100
DATA lanes<>+8(SB)/8, $0x0100010001000100
DATA lanes<>+16(SB)/8, $0x0100010001000302
DATA lanes<>+24(SB)/8, $0x0100010003020100
DATA lanes<>+32(SB)/8, $0x0100010001000504
DATA lanes<>+40(SB)/8, $0x0100010005040100
DATA lanes<>+48(SB)/8, $0x0100010005040302
DATA lanes<>+56(SB)/8, $0x0100050403020100
DATA lanes<>+64(SB)/8, $0x0100010001000706
DATA lanes<>+72(SB)/8, $0x0100010007060100
DATA lanes<>+80(SB)/8, $0x0100010007060302
DATA lanes<>+88(SB)/8, $0x0100070603020100
DATA lanes<>+96(SB)/8, $0x0100010007060504
DATA lanes<>+104(SB)/8, $0x0100070605040100
DATA lanes<>+112(SB)/8, $0x0100070605040302
DATA lanes<>+120(SB)/8, $0x0706050403020100
GLOBL lanes<>(SB), RODATA|NOPTR, $128

// The number of bits in each value from 0 to 15.
DATA nibbles<>+0(SB)/8, $0x0302020102010100
DATA nibbles<>+8(SB)/8, $0x0403030203020201
GLOBL nibbles<>(SB), RODATA|NOPTR, $16

// KEEP writes the lanes of vector that AX names to out, which is DI, at the index DX,
// and advances DX past them. It stores a whole vector. R8 is the address of lanes.
#define KEEP(vector) \
	VPMOVZXBD (R8)(AX*8), Y14 \
	VPERMD    vector, Y14, Y14 \
	VMOVDQU   Y14, (DI)(DX*8) \
	POPCNTL   AX, AX \
	ADDQ      AX, DX

// COUNT makes each byte of vector the number of its bits. Y8 is nibbles, and Y9 has 15 in each byte.
#define COUNT(vector) \
	VPSRLW  $4, vector, Y2 \
	VPAND   Y9, vector, vector \
	VPAND   Y9, Y2, Y2 \
	VPSHUFB vector, Y8, vector \
	VPSHUFB Y2, Y8, Y2 \
	VPADDB  Y2, vector, vector

// func andAVX2(out, a, b *uint64, words int) int
TEXT ·andAVX2(SB), NOSPLIT, $0-40
	MOVQ           out+0(FP), DI
	MOVQ           a+8(FP), SI
	MOVQ           b+16(FP), BX
	MOVQ           words+24(FP), CX
	VBROADCASTI128 nibbles<>(SB), Y8
	MOVQ           $15, AX
	VMOVQ          AX, X9
	VPBROADCASTB   X9, Y9
	VPXOR          Y10, Y10, Y10
	VPXOR          Y11, Y11, Y11
	XORQ           DX, DX

loop:
	VMOVDQU    (SI)(DX*8), Y0
	VMOVDQU    32(SI)(DX*8), Y1
	VPAND      (BX)(DX*8), Y0, Y0
	VPAND      32(BX)(DX*8), Y1, Y1
	VMOVDQU    Y0, (DI)(DX*8)
	VMOVDQU    Y1, 32(DI)(DX*8)
	COUNT(Y0)
	COUNT(Y1)
	VPADDB     Y1, Y0, Y0
	VPSADBW    Y10, Y0, Y0
	VPADDQ     Y0, Y11, Y11
	ADDQ       $8, DX
	CMPQ       DX, CX
	JLT        loop

	VEXTRACTI128 $1, Y11, X0
	VPADDQ       X0, X11, X0
	VMOVQ        X0, AX
	VPEXTRQ      $1, X0, BX
	ADDQ         BX, AX
	MOVQ         AX, ret+32(FP)
	VZEROUPPER
	RET

// func maskedAVX2(out, list *uint64, length int, mask, want uint64) int
TEXT ·maskedAVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         list+8(FP), SI
	MOVQ         length+16(FP), CX
	VPBROADCASTQ mask+24(FP), Y8
	VPBROADCASTQ want+32(FP), Y9
	LEAQ         lanes<>(SB), R8
	XORQ         DX, DX
	XORQ         BX, BX

loop:
	VMOVDQU    (SI)(BX*8), Y0
	VPAND      Y8, Y0, Y1
	VPCMPEQQ   Y9, Y1, Y1
	VMOVMSKPD  Y1, AX
	KEEP(Y0)
	ADDQ       $4, BX
	CMPQ       BX, CX
	JLT        loop

	MOVQ DX, ret+40(FP)
	VZEROUPPER
	RET

// func filledAVX2(out, words *uint64, length, first int) int
TEXT ·filledAVX2(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         length+16(FP), CX
	VPBROADCASTQ first+24(FP), Y8
	MOVQ         $0x03020100, AX
	VMOVQ        AX, X0
	VPMOVZXBQ    X0, Y0
	VPADDQ       Y0, Y8, Y8         // The indexes of the four words in hand.
	MOVQ         $4, AX
	VMOVQ        AX, X9
	VPBROADCASTQ X9, Y9
	VPXOR        Y10, Y10, Y10
	LEAQ         lanes<>(SB), R8
	XORQ         DX, DX
	XORQ         BX, BX

loop:
	VPCMPEQQ  (SI)(BX*8), Y10, Y1
	VMOVMSKPD Y1, AX
	XORL      $15, AX
	KEEP(Y8)
	VPADDQ    Y9, Y8, Y8
	ADDQ      $4, BX
	CMPQ      BX, CX
	JLT       loop

	MOVQ DX, ret+32(FP)
	VZEROUPPER
	RET

// SEEK marks, in Y2 and Y3, the lanes of Y0 and Y1 that equal one posting of short.
#define SEEK(offset) \
	VPBROADCASTQ offset(SI)(R9*8), Y4 \
	VPCMPEQQ     Y4, Y0, Y5 \
	VPCMPEQQ     Y4, Y1, Y4 \
	VPOR         Y5, Y2, Y2 \
	VPOR         Y4, Y3, Y3

// Each step holds four postings of short against eight of long, and passes the
// block that ends lower, or both if they end alike.
//
// func intersectAVX2(out, short, long *uint64, shortLength, longLength int) (n, shortDone, longDone int)
TEXT ·intersectAVX2(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ short+8(FP), SI
	MOVQ long+16(FP), BX
	MOVQ shortLength+24(FP), R11
	MOVQ longLength+32(FP), R12
	SUBQ $4, R11
	SUBQ $8, R12
	LEAQ lanes<>(SB), R8
	XORQ DX, DX
	XORQ R9, R9
	XORQ R10, R10

loop:
	VMOVDQU    (BX)(R10*8), Y0
	VMOVDQU    32(BX)(R10*8), Y1
	VPXOR      Y2, Y2, Y2
	VPXOR      Y3, Y3, Y3
	SEEK(0)
	SEEK(8)
	SEEK(16)
	SEEK(24)
	VMOVMSKPD  Y2, AX
	KEEP(Y0)
	VMOVMSKPD  Y3, AX
	KEEP(Y1)
	MOVQ       24(SI)(R9*8), AX
	LEAQ       4(R9), CX
	LEAQ       8(R10), R13
	CMPQ       AX, 56(BX)(R10*8)
	CMOVQLS    CX, R9
	CMOVQCC    R13, R10
	CMPQ       R9, R11
	JGT        done
	CMPQ       R10, R12
	JLE        loop

done:
	MOVQ DX, n+40(FP)
	MOVQ R9, shortDone+48(FP)
	MOVQ R10, longDone+56(FP)
	VZEROUPPER
	RET
