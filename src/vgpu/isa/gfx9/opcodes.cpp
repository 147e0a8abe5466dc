#include "vgpu/isa/gfx9/opcodes.h"

namespace wavestep::vgpu::gfx9 {
namespace {

using enum OpcodeSpace;

constexpr std::string_view kFloatRelations = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";
constexpr std::string_view kIntegerRelations = "f lt eq le gt ne ge t";
constexpr std::string_view kLoadsAndStores =
    "load_ubyte load_sbyte load_ushort load_sshort load_dword load_dwordx2 load_dwordx3 "
    "load_dwordx4 store_byte store_byte_d16_hi store_short store_short_d16_hi store_dword "
    "store_dwordx2 store_dwordx3 store_dwordx4 load_ubyte_d16 load_ubyte_d16_hi load_sbyte_d16 "
    "load_sbyte_d16_hi load_short_d16 load_short_d16_hi";
constexpr std::string_view kAtomics = "swap cmpswap add sub smin umin smax umax and or xor inc dec";
constexpr std::string_view kFormatted =
    "load_format_x load_format_xy load_format_xyz load_format_xyzw store_format_x store_format_xy "
    "store_format_xyz store_format_xyzw load_format_d16_x load_format_d16_xy load_format_d16_xyz "
    "load_format_d16_xyzw store_format_d16_x store_format_d16_xy store_format_d16_xyz "
    "store_format_d16_xyzw";

/// What gfx90a and gfx942 have in common.
constexpr OpcodeRun kShared[] = {
    {Sop2, 0, "s_",
     "add_u32 sub_u32 add_i32 sub_i32 addc_u32 subb_u32 min_i32 min_u32 max_i32 max_u32 "
     "cselect_b32 cselect_b64 and_b32 and_b64 or_b32 or_b64 xor_b32 xor_b64 andn2_b32 andn2_b64 "
     "orn2_b32 orn2_b64 nand_b32 nand_b64 nor_b32 nor_b64 xnor_b32 xnor_b64 lshl_b32 lshl_b64 "
     "lshr_b32 lshr_b64 ashr_i32 ashr_i64 bfm_b32 bfm_b64 mul_i32 bfe_u32 bfe_i32 bfe_u64 bfe_i64 "
     "cbranch_g_fork absdiff_i32 rfe_restore_b64 mul_hi_u32 mul_hi_i32 lshl1_add_u32 "
     "lshl2_add_u32 lshl3_add_u32 lshl4_add_u32 pack_ll_b32_b16 pack_lh_b32_b16 pack_hh_b32_b16"},

    {Sopk, 0, "s_",
     "movk_i32 cmovk_i32 cmpk_eq_i32 cmpk_lg_i32 cmpk_gt_i32 cmpk_ge_i32 cmpk_lt_i32 cmpk_le_i32 "
     "cmpk_eq_u32 cmpk_lg_u32 cmpk_gt_u32 cmpk_ge_u32 cmpk_lt_u32 cmpk_le_u32 addk_i32 mulk_i32 "
     "cbranch_i_fork getreg_b32 setreg_b32"},
    {Sopk, 20, "s_", "setreg_imm32_b32 call_b64"},

    {Sop1, 0, "s_",
     "mov_b32 mov_b64 cmov_b32 cmov_b64 not_b32 not_b64 wqm_b32 wqm_b64 brev_b32 brev_b64 "
     "bcnt0_i32_b32 bcnt0_i32_b64 bcnt1_i32_b32 bcnt1_i32_b64 ff0_i32_b32 ff0_i32_b64 ff1_i32_b32 "
     "ff1_i32_b64 flbit_i32_b32 flbit_i32_b64 flbit_i32 flbit_i32_i64 sext_i32_i8 sext_i32_i16 "
     "bitset0_b32 bitset0_b64 bitset1_b32 bitset1_b64 getpc_b64 setpc_b64 swappc_b64 rfe_b64 "
     "and_saveexec_b64 or_saveexec_b64 xor_saveexec_b64 andn2_saveexec_b64 orn2_saveexec_b64 "
     "nand_saveexec_b64 nor_saveexec_b64 xnor_saveexec_b64 quadmask_b32 quadmask_b64 movrels_b32 "
     "movrels_b64 movreld_b32 movreld_b64 cbranch_join"},
    {Sop1, 48, "s_", "abs_i32"},
    {Sop1, 50, "s_",
     "set_gpr_idx_idx andn1_saveexec_b64 orn1_saveexec_b64 andn1_wrexec_b64 andn2_wrexec_b64 "
     "bitreplicate_b64_b32"},

    {Sopc, 0, "s_",
     "cmp_eq_i32 cmp_lg_i32 cmp_gt_i32 cmp_ge_i32 cmp_lt_i32 cmp_le_i32 cmp_eq_u32 cmp_lg_u32 "
     "cmp_gt_u32 cmp_ge_u32 cmp_lt_u32 cmp_le_u32 bitcmp0_b32 bitcmp1_b32 bitcmp0_b64 bitcmp1_b64 "
     "setvskip set_gpr_idx_on cmp_eq_u64 cmp_lg_u64"},

    {Sopp, 0, "s_",
     "nop endpgm branch wakeup cbranch_scc0 cbranch_scc1 cbranch_vccz cbranch_vccnz cbranch_execz "
     "cbranch_execnz barrier setkill waitcnt sethalt sleep setprio sendmsg sendmsghalt trap "
     "icache_inv incperflevel decperflevel ttracedata cbranch_cdbgsys cbranch_cdbguser "
     "cbranch_cdbgsys_or_user cbranch_cdbgsys_and_user endpgm_saved set_gpr_idx_off "
     "set_gpr_idx_mode endpgm_ordered_ps_done"},

    {Smem, 0, "s_",
     "load_dword load_dwordx2 load_dwordx4 load_dwordx8 load_dwordx16 scratch_load_dword "
     "scratch_load_dwordx2 scratch_load_dwordx4 buffer_load_dword buffer_load_dwordx2 "
     "buffer_load_dwordx4 buffer_load_dwordx8 buffer_load_dwordx16"},
    {Smem, 16, "s_", "store_dword store_dwordx2 store_dwordx4"},
    {Smem, 21, "s_",
     "scratch_store_dword scratch_store_dwordx2 scratch_store_dwordx4 buffer_store_dword "
     "buffer_store_dwordx2 buffer_store_dwordx4"},
    {Smem, 32, "s_",
     "dcache_inv dcache_wb dcache_inv_vol dcache_wb_vol memtime memrealtime atc_probe "
     "atc_probe_buffer dcache_discard dcache_discard_x2"},
    {Smem, 64, "s_buffer_atomic_", kAtomics},
    {Smem, 96, "s_buffer_atomic_", kAtomics, "_x2"},
    {Smem, 128, "s_atomic_", kAtomics},
    {Smem, 160, "s_atomic_", kAtomics, "_x2"},

    {Vop3, 16, "v_",
     "cmp_class_f32 cmpx_class_f32 cmp_class_f64 cmpx_class_f64 cmp_class_f16 cmpx_class_f16"},
    {Vop3, 32, "v_cmp_", kFloatRelations, "_f16"},
    {Vop3, 48, "v_cmpx_", kFloatRelations, "_f16"},
    {Vop3, 64, "v_cmp_", kFloatRelations, "_f32"},
    {Vop3, 80, "v_cmpx_", kFloatRelations, "_f32"},
    {Vop3, 96, "v_cmp_", kFloatRelations, "_f64"},
    {Vop3, 112, "v_cmpx_", kFloatRelations, "_f64"},
    {Vop3, 160, "v_cmp_", kIntegerRelations, "_i16"},
    {Vop3, 168, "v_cmp_", kIntegerRelations, "_u16"},
    {Vop3, 176, "v_cmpx_", kIntegerRelations, "_i16"},
    {Vop3, 184, "v_cmpx_", kIntegerRelations, "_u16"},
    {Vop3, 192, "v_cmp_", kIntegerRelations, "_i32"},
    {Vop3, 200, "v_cmp_", kIntegerRelations, "_u32"},
    {Vop3, 208, "v_cmpx_", kIntegerRelations, "_i32"},
    {Vop3, 216, "v_cmpx_", kIntegerRelations, "_u32"},
    {Vop3, 224, "v_cmp_", kIntegerRelations, "_i64"},
    {Vop3, 232, "v_cmp_", kIntegerRelations, "_u64"},
    {Vop3, 240, "v_cmpx_", kIntegerRelations, "_i64"},
    {Vop3, 248, "v_cmpx_", kIntegerRelations, "_u64"},
    {Vop3, 256, "v_",
     "cndmask_b32 add_f32 sub_f32 subrev_f32 fmac_f64 mul_f32 mul_i32_i24 mul_hi_i32_i24 "
     "mul_u32_u24 mul_hi_u32_u24 min_f32 max_f32 min_i32 max_i32 min_u32 max_u32 lshrrev_b32 "
     "ashrrev_i32 lshlrev_b32 and_b32 or_b32 xor_b32 - - - add_co_u32 "
     "sub_co_u32 subrev_co_u32 addc_co_u32 subb_co_u32 subbrev_co_u32 add_f16 sub_f16 subrev_f16 "
     "mul_f16 mac_f16 madmk_f16 madak_f16 add_u16 sub_u16 subrev_u16 mul_lo_u16 lshlrev_b16 "
     "lshrrev_b16 ashrrev_i16 max_f16 min_f16 max_u16 max_i16 min_u16 min_i16 ldexp_f16 add_u32 "
     "sub_u32 subrev_u32 dot2c_f32_f16=dot2c_f32_f16_flushing dot2c_i32_i16 dot4c_i32_i8 "
     "dot8c_i32_i4 fmac_f32 "
     "pk_fmac_f16 xnor_b32"},
    {Vop3, 320, "v_",
     "nop mov_b32 readfirstlane_b32 cvt_i32_f64 cvt_f64_i32 cvt_f32_i32 cvt_f32_u32 cvt_u32_f32 "
     "cvt_i32_f32"},
    {Vop3, 330, "v_",
     "cvt_f16_f32 cvt_f32_f16 cvt_rpi_i32_f32 cvt_flr_i32_f32 cvt_off_f32_i4 cvt_f32_f64 "
     "cvt_f64_f32 cvt_f32_ubyte0 cvt_f32_ubyte1 cvt_f32_ubyte2 cvt_f32_ubyte3 cvt_u32_f64 "
     "cvt_f64_u32 trunc_f64 ceil_f64 rndne_f64 floor_f64 fract_f32 trunc_f32 ceil_f32 rndne_f32 "
     "floor_f32 exp_f32 log_f32 rcp_f32 rcp_iflag_f32 rsq_f32 rcp_f64 rsq_f64 sqrt_f32 sqrt_f64 "
     "sin_f32 cos_f32 not_b32 bfrev_b32 ffbh_u32 ffbl_b32 ffbh_i32 frexp_exp_i32_f64 "
     "frexp_mant_f64 fract_f64 frexp_exp_i32_f32 frexp_mant_f32 clrexcp"},
    {Vop3, 375, "v_", "screen_partition_4se_b32"},
    {Vop3, 377, "v_",
     "cvt_f16_u16 cvt_f16_i16 cvt_u16_f16 cvt_i16_f16 rcp_f16 sqrt_f16 rsq_f16 log_f16 exp_f16 "
     "frexp_mant_f16 frexp_exp_i16_f16 floor_f16 ceil_f16 trunc_f16 rndne_f16 fract_f16 sin_f16 "
     "cos_f16 exp_legacy_f32 log_legacy_f32 cvt_norm_i16_f16 cvt_norm_u16_f16 sat_pk_u8_i16"},
    {Vop3, 401, "v_", "swap_b32 accvgpr_mov_b32"},
    {Vop3, 450, "v_",
     "mad_i32_i24 mad_u32_u24 cubeid_f32 cubesc_f32 cubetc_f32 cubema_f32 "
     "bfe_u32 bfe_i32 bfi_b32 fma_f32 fma_f64 lerp_u8 alignbit_b32 alignbyte_b32 min3_f32 "
     "min3_i32 min3_u32 max3_f32 max3_i32 max3_u32 med3_f32 med3_i32 med3_u32 sad_u8 sad_hi_u8 "
     "sad_u16 sad_u32 cvt_pk_u8_f32 div_fixup_f32 div_fixup_f64 div_scale_f32 div_scale_f64 "
     "div_fmas_f32 div_fmas_f64 msad_u8 qsad_pk_u16_u8 mqsad_pk_u16_u8 mqsad_u32_u8 mad_u64_u32 "
     "mad_i64_i32 mad_legacy_f16 mad_legacy_u16 mad_legacy_i16 perm_b32 fma_legacy_f16 "
     "div_fixup_legacy_f16 cvt_pkaccum_u8_f32 mad_u32_u16 mad_i32_i16 xad_u32 min3_f16 min3_i16 "
     "min3_u16 max3_f16 max3_i16 max3_u16 med3_f16 med3_i16 med3_u16 lshl_add_u32 add_lshl_u32 "
     "add3_u32 lshl_or_b32 and_or_b32 or3_b32 mad_f16 mad_u16 mad_i16 fma_f16 div_fixup_f16"},
    {Vop3, 640, "v_",
     "add_f64 mul_f64 min_f64 max_f64 ldexp_f64 mul_lo_u32 mul_hi_u32 mul_hi_i32 ldexp_f32 "
     "readlane_b32 writelane_b32 bcnt_u32_b32 mbcnt_lo_u32_b32 mbcnt_hi_u32_b32"},
    {Vop3, 655, "v_",
     "lshlrev_b64 lshrrev_b64 ashrrev_i64 trig_preop_f64 bfm_b32 cvt_pknorm_i16_f32 "
     "cvt_pknorm_u16_f32 cvt_pkrtz_f16_f32 cvt_pk_u16_u32 cvt_pk_i16_i32 cvt_pknorm_i16_f16 "
     "cvt_pknorm_u16_f16"},
    {Vop3, 668, "v_", "add_i32 sub_i32 add_i16 sub_i16 pack_b32_f16 mul_legacy_f32"},

    {Vop3p, 0, "v_",
     "pk_mad_i16 pk_mul_lo_u16 pk_add_i16 pk_sub_i16 pk_lshlrev_b16 pk_lshrrev_b16 pk_ashrrev_i16 "
     "pk_max_i16 pk_min_i16 pk_mad_u16 pk_add_u16 pk_sub_u16 pk_max_u16 pk_min_u16 pk_fma_f16 "
     "pk_add_f16 pk_mul_f16 pk_min_f16 pk_max_f16"},
    {Vop3p, 32, "v_", "fma_mix_f32 fma_mixlo_f16 fma_mixhi_f16 dot2_f32_f16=dot2_f32_f16_flushing"},
    {Vop3p, 38, "v_", "dot2_i32_i16 dot2_u32_u16 dot4_i32_i8 dot4_u32_u8 dot8_i32_i4 dot8_u32_u4"},
    {Vop3p, 48, "v_", "pk_fma_f32 pk_mul_f32 pk_add_f32 pk_mov_b32"},
    {Vop3p, 88, "v_", "accvgpr_read_b32 accvgpr_write_b32"},

    {Ds, 0, "ds_",
     "add_u32 sub_u32 rsub_u32 inc_u32 dec_u32 min_i32 max_i32 min_u32 max_u32 and_b32 or_b32 "
     "xor_b32 mskor_b32 write_b32 write2_b32 write2st64_b32 cmpst_b32 cmpst_f32 min_f32 max_f32 "
     "nop add_f32"},
    {Ds, 29, "ds_",
     "write_addtid_b32 write_b8 write_b16 add_rtn_u32 sub_rtn_u32 rsub_rtn_u32 inc_rtn_u32 "
     "dec_rtn_u32 min_rtn_i32 max_rtn_i32 min_rtn_u32 max_rtn_u32 and_rtn_b32 or_rtn_b32 "
     "xor_rtn_b32 mskor_rtn_b32 wrxchg_rtn_b32 wrxchg2_rtn_b32 wrxchg2st64_rtn_b32 cmpst_rtn_b32 "
     "cmpst_rtn_f32 min_rtn_f32 max_rtn_f32 wrap_rtn_b32 add_rtn_f32 read_b32 read2_b32 "
     "read2st64_b32 read_i8 read_u8 read_i16 read_u16 swizzle_b32 permute_b32 bpermute_b32 "
     "add_u64 sub_u64 rsub_u64 inc_u64 dec_u64 min_i64 max_i64 min_u64 max_u64 and_b64 or_b64 "
     "xor_b64 mskor_b64 write_b64 write2_b64 write2st64_b64 cmpst_b64 cmpst_f64 min_f64 max_f64 "
     "write_b8_d16_hi write_b16_d16_hi read_u8_d16 read_u8_d16_hi read_i8_d16 read_i8_d16_hi "
     "read_u16_d16 read_u16_d16_hi add_f64"},
    {Ds, 96, "ds_",
     "add_rtn_u64 sub_rtn_u64 rsub_rtn_u64 inc_rtn_u64 dec_rtn_u64 min_rtn_i64 max_rtn_i64 "
     "min_rtn_u64 max_rtn_u64 and_rtn_b64 or_rtn_b64 xor_rtn_b64 mskor_rtn_b64 wrxchg_rtn_b64 "
     "wrxchg2_rtn_b64 wrxchg2st64_rtn_b64 cmpst_rtn_b64 cmpst_rtn_f64 min_rtn_f64 max_rtn_f64"},
    {Ds, 118, "ds_", "read_b64 read2_b64 read2st64_b64"},
    {Ds, 124, "ds_", "add_rtn_f64"},
    {Ds, 126, "ds_", "condxchg32_rtn_b64"},
    {Ds, 152, "ds_", "gws_sema_release_all gws_init gws_sema_v gws_sema_br gws_sema_p gws_barrier"},
    {Ds, 182, "ds_", "read_addtid_b32"},
    {Ds, 189, "ds_", "consume append"},
    {Ds, 222, "ds_", "write_b96 write_b128"},
    {Ds, 254, "ds_", "read_b96 read_b128"},

    {Flat, 16, "flat_", kLoadsAndStores},
    {Flat, 64, "flat_atomic_", kAtomics},
    {Flat, 79, "flat_", "atomic_add_f64 atomic_min_f64 atomic_max_f64"},
    {Flat, 96, "flat_atomic_", kAtomics, "_x2"},

    {Scratch, 16, "scratch_", kLoadsAndStores},

    {Global, 16, "global_", kLoadsAndStores},
    {Global, 64, "global_atomic_", kAtomics},
    {Global, 77, "global_",
     "atomic_add_f32 atomic_pk_add_f16 atomic_add_f64 atomic_min_f64 atomic_max_f64"},
    {Global, 96, "global_atomic_", kAtomics, "_x2"},

    {Mubuf, 0, "buffer_", kFormatted},
    {Mubuf, 16, "buffer_", kLoadsAndStores},
    {Mubuf, 38, "buffer_", "load_format_d16_hi_x store_format_d16_hi_x wbl2"},
    {Mubuf, 64, "buffer_atomic_", kAtomics},
    {Mubuf, 77, "buffer_",
     "atomic_add_f32 atomic_pk_add_f16 atomic_add_f64 atomic_min_f64 atomic_max_f64"},
    {Mubuf, 96, "buffer_atomic_", kAtomics, "_x2"},

    {Mtbuf, 0, "tbuffer_", kFormatted},
};

constexpr OpcodeRun kCdna2[] = {
    {Vop3, 278, "v_", "mac_f32 madmk_f32 madak_f32"},
    {Vop3, 448, "v_", "mad_legacy_f32 mad_f32"},

    {Vop3p, 64, "v_", "mfma_f32_32x32x1f32 mfma_f32_16x16x1f32 mfma_f32_4x4x1f32"},
    {Vop3p, 68, "v_", "mfma_f32_32x32x2f32 mfma_f32_16x16x4f32"},
    {Vop3p, 72, "v_", "mfma_f32_32x32x4f16 mfma_f32_16x16x4f16 mfma_f32_4x4x4f16"},
    {Vop3p, 76, "v_", "mfma_f32_32x32x8f16 mfma_f32_16x16x16f16"},
    {Vop3p, 80, "v_", "mfma_i32_32x32x4i8 mfma_i32_16x16x4i8 mfma_i32_4x4x4i8"},
    {Vop3p, 84, "v_", "mfma_i32_32x32x8i8 mfma_i32_16x16x16i8"},
    {Vop3p, 99, "v_",
     "mfma_f32_32x32x4bf16_1k mfma_f32_16x16x4bf16_1k mfma_f32_4x4x4bf16_1k "
     "mfma_f32_32x32x8bf16_1k mfma_f32_16x16x16bf16_1k mfma_f32_32x32x2bf16 mfma_f32_16x16x2bf16"},
    {Vop3p, 107, "v_",
     "mfma_f32_4x4x2bf16 mfma_f32_32x32x4bf16 mfma_f32_16x16x8bf16 mfma_f64_16x16x4f64 "
     "mfma_f64_4x4x4f64"},

    {Mubuf, 41, "buffer_", "invl2"},
    {Mubuf, 61, "buffer_", "store_lds_dword wbinvl1 wbinvl1_vol"},

    {Mimg, 0, "image_", "load load_mip load_pck load_pck_sgn load_mip_pck load_mip_pck_sgn"},
    {Mimg, 8, "image_", "store store_mip store_pck store_mip_pck"},
    {Mimg, 14, "image_", "get_resinfo"},
    {Mimg, 16, "image_",
     "atomic_swap atomic_cmpswap atomic_add atomic_sub atomic_smin atomic_umin atomic_smax "
     "atomic_umax atomic_and atomic_or atomic_xor atomic_inc atomic_dec"},
    {Mimg, 32, "image_", "sample"},
};

constexpr std::string_view kLoadsToLds = "ubyte sbyte ushort sshort dword";
constexpr std::string_view kByteFloatPairs = "bf8_bf8 bf8_fp8 fp8_bf8 fp8_fp8";

constexpr OpcodeRun kCdna3[] = {
    {Vop3, 279, "v_", "fmamk_f32 fmaak_f32"},
    {Vop3, 376, "v_", "mov_b64"},
    {Vop3, 404, "v_cvt_", "f32_fp8 f32_bf8 pk_f32_fp8 pk_f32_bf8"},
    {Vop3, 520, "v_", "lshl_add_u64"},
    {Vop3, 674, "v_cvt_", "pk_fp8 pk_bf8 sr_fp8 sr_bf8", "_f32"},

    {Vop3p, 62, "v_mfma_f32_", "16x16x8 32x32x4", "_xf32"},
    {Vop3p, 64, "v_mfma_f32_", "32x32x1_2b 16x16x1_4b 4x4x1_16b - 32x32x2 16x16x4", "_f32"},
    {Vop3p, 72, "v_mfma_f32_", "32x32x4_2b 16x16x4_4b 4x4x4_16b - 32x32x8 16x16x16", "_f16"},
    {Vop3p, 80, "v_mfma_i32_", "32x32x4_2b 16x16x4_4b 4x4x4_16b - - - 32x32x16 16x16x32", "_i8"},
    {Vop3p, 93, "v_mfma_f32_", "32x32x4_2b 16x16x4_4b 4x4x4_16b 32x32x8 16x16x16", "_bf16"},
    {Vop3p, 98, "v_smfmac_f32_", "16x16x32 - 32x32x16", "_f16"},
    {Vop3p, 102, "v_smfmac_f32_", "16x16x32 - 32x32x16", "_bf16"},
    {Vop3p, 106, "v_smfmac_i32_", "16x16x64 - 32x32x32", "_i8"},
    {Vop3p, 110, "v_mfma_f64_", "16x16x4 4x4x4_4b", "_f64"},
    {Vop3p, 112, "v_mfma_f32_16x16x32_", kByteFloatPairs},
    {Vop3p, 116, "v_mfma_f32_32x32x16_", kByteFloatPairs},
    {Vop3p, 120, "v_smfmac_f32_16x16x64_", kByteFloatPairs},
    {Vop3p, 124, "v_smfmac_f32_32x32x32_", kByteFloatPairs},

    {Ds, 23, "ds_pk_add_", "f16 bf16"},
    {Ds, 183, "ds_pk_add_rtn_", "f16 bf16"},
    {Flat, 77, "flat_atomic_", "add_f32 pk_add_f16"},
    {Flat, 82, "flat_atomic_", "pk_add_bf16"},
    {Scratch, 38, "scratch_load_lds_", kLoadsToLds},
    {Global, 38, "global_load_lds_", kLoadsToLds},
    {Global, 82, "global_atomic_", "pk_add_bf16"},
    {Mubuf, 41, "buffer_", "inv"},
};

}  // namespace

const OpcodeTable& opcodes(Encoding encoding) {
  if (encoding == Encoding::Cdna3) {
    static const OpcodeTable cdna3{kShared, kCdna3};
    return cdna3;
  }
  static const OpcodeTable cdna2{kShared, kCdna2};
  return cdna2;
}

}  // namespace wavestep::vgpu::gfx9
