#include "vgpu/isa/gfx11/opcodes.h"

namespace wavestep::vgpu::gfx11 {
namespace {

using enum OpcodeSpace;

constexpr std::string_view kFloatRelations =
    "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt t=tru";
constexpr std::string_view kIntegerRelations = "f lt eq le gt ne ge t";
constexpr std::string_view kShortRelations = "- lt eq le gt ne ge";
constexpr std::string_view kLoadsAndStores =
    "load_u8=load_ubyte load_i8=load_sbyte load_u16=load_ushort load_i16=load_sshort "
    "load_b32=load_dword load_b64=load_dwordx2 load_b96=load_dwordx3 load_b128=load_dwordx4 "
    "store_b8=store_byte store_b16=store_short store_b32=store_dword store_b64=store_dwordx2 "
    "store_b96=store_dwordx3 store_b128=store_dwordx4 load_d16_u8=load_ubyte_d16 "
    "load_d16_i8=load_sbyte_d16 load_d16_b16=load_short_d16 load_d16_hi_u8=load_ubyte_d16_hi "
    "load_d16_hi_i8=load_sbyte_d16_hi load_d16_hi_b16=load_short_d16_hi "
    "store_d16_hi_b8=store_byte_d16_hi store_d16_hi_b16=store_short_d16_hi";
constexpr std::string_view kFormatted =
    "load_format_x load_format_xy load_format_xyz load_format_xyzw store_format_x store_format_xy "
    "store_format_xyz store_format_xyzw load_d16_format_x=load_format_d16_x "
    "load_d16_format_xy=load_format_d16_xy load_d16_format_xyz=load_format_d16_xyz "
    "load_d16_format_xyzw=load_format_d16_xyzw store_d16_format_x=store_format_d16_x "
    "store_d16_format_xy=store_format_d16_xy store_d16_format_xyz=store_format_d16_xyz "
    "store_d16_format_xyzw=store_format_d16_xyzw";
constexpr std::string_view kAtomics =
    "swap_b32=swap cmpswap_b32=cmpswap add_u32=add sub_u32=sub csub_u32 min_i32=smin min_u32=umin "
    "max_i32=smax max_u32=umax and_b32=and or_b32=or xor_b32=xor inc_u32=inc dec_u32=dec "
    "swap_b64=swap_x2 cmpswap_b64=cmpswap_x2 add_u64=add_x2 sub_u64=sub_x2 min_i64=smin_x2 "
    "min_u64=umin_x2 max_i64=smax_x2 max_u64=umax_x2 and_b64=and_x2 or_b64=or_x2 xor_b64=xor_x2 "
    "inc_u64=inc_x2 dec_u64=dec_x2 - - cmpswap_f32 min_f32 max_f32 - - - add_f32";

constexpr OpcodeRun kScalar[] = {
    {Sop2, 0, "s_",
     "add_u32 sub_u32 add_i32 sub_i32 addc_u32 subb_u32 absdiff_i32 - lshl_b32 lshl_b64 lshr_b32 "
     "lshr_b64 ashr_i32 ashr_i64 lshl1_add_u32 lshl2_add_u32 lshl3_add_u32 lshl4_add_u32 min_i32 "
     "min_u32 max_i32 max_u32 and_b32 and_b64 or_b32 or_b64 xor_b32 xor_b64 nand_b32 nand_b64 "
     "nor_b32 nor_b64 xnor_b32 xnor_b64 and_not1_b32=andn2_b32 and_not1_b64=andn2_b64 "
     "or_not1_b32=orn2_b32 or_not1_b64=orn2_b64 bfe_u32 bfe_i32 bfe_u64 bfe_i64 bfm_b32 bfm_b64 "
     "mul_i32 mul_hi_u32 mul_hi_i32 - cselect_b32 cselect_b64 pack_ll_b32_b16 pack_lh_b32_b16 "
     "pack_hh_b32_b16 pack_hl_b32_b16"},

    {Sopk, 0, "s_",
     "movk_i32 version cmovk_i32 cmpk_eq_i32 cmpk_lg_i32 cmpk_gt_i32 cmpk_ge_i32 cmpk_lt_i32 "
     "cmpk_le_i32 cmpk_eq_u32 cmpk_lg_u32 cmpk_gt_u32 cmpk_ge_u32 cmpk_lt_u32 cmpk_le_u32 "
     "addk_i32 mulk_i32 getreg_b32 setreg_b32 setreg_imm32_b32 call_b64 - subvector_loop_begin "
     "subvector_loop_end waitcnt_vscnt waitcnt_vmcnt waitcnt_expcnt waitcnt_lgkmcnt"},

    {Sop1, 0, "s_",
     "mov_b32 mov_b64 cmov_b32 cmov_b64 brev_b32 brev_b64 - - ctz_i32_b32=ff1_i32_b32 "
     "ctz_i32_b64=ff1_i32_b64 clz_i32_u32=flbit_i32_b32 clz_i32_u64=flbit_i32_b64 "
     "cls_i32=flbit_i32 cls_i32_i64=flbit_i32_i64 sext_i32_i8 sext_i32_i16 bitset0_b32 "
     "bitset0_b64 bitset1_b32 bitset1_b64 bitreplicate_b64_b32 abs_i32 bcnt0_i32_b32 "
     "bcnt0_i32_b64 bcnt1_i32_b32 bcnt1_i32_b64 quadmask_b32 quadmask_b64 wqm_b32 wqm_b64 not_b32 "
     "not_b64 and_saveexec_b32 and_saveexec_b64 or_saveexec_b32 or_saveexec_b64 xor_saveexec_b32 "
     "xor_saveexec_b64 nand_saveexec_b32 nand_saveexec_b64 nor_saveexec_b32 nor_saveexec_b64 "
     "xnor_saveexec_b32 xnor_saveexec_b64 and_not0_saveexec_b32=andn1_saveexec_b32 "
     "and_not0_saveexec_b64=andn1_saveexec_b64 or_not0_saveexec_b32=orn1_saveexec_b32 "
     "or_not0_saveexec_b64=orn1_saveexec_b64 and_not1_saveexec_b32=andn2_saveexec_b32 "
     "and_not1_saveexec_b64=andn2_saveexec_b64 or_not1_saveexec_b32=orn2_saveexec_b32 "
     "or_not1_saveexec_b64=orn2_saveexec_b64 and_not0_wrexec_b32=andn1_wrexec_b32 "
     "and_not0_wrexec_b64=andn1_wrexec_b64 and_not1_wrexec_b32=andn2_wrexec_b32 "
     "and_not1_wrexec_b64=andn2_wrexec_b64"},
    {Sop1, 64, "s_",
     "movrels_b32 movrels_b64 movreld_b32 movreld_b64 movrelsd_2_b32 - - getpc_b64 setpc_b64 "
     "swappc_b64 rfe_b64 - sendmsg_rtn_b32 sendmsg_rtn_b64"},

    {Sopc, 0, "s_",
     "cmp_eq_i32 cmp_lg_i32 cmp_gt_i32 cmp_ge_i32 cmp_lt_i32 cmp_le_i32 cmp_eq_u32 cmp_lg_u32 "
     "cmp_gt_u32 cmp_ge_u32 cmp_lt_u32 cmp_le_u32 bitcmp0_b32 bitcmp1_b32 bitcmp0_b64 bitcmp1_b64 "
     "cmp_eq_u64 cmp_lg_u64"},

    {Sopp, 0, "s_",
     "nop setkill sethalt sleep set_inst_prefetch_distance clause - delay_alu waitcnt_depctr "
     "waitcnt wait_idle wait_event"},
    {Sopp, 16, "s_", "trap round_mode denorm_mode"},
    {Sopp, 31, "s_",
     "code_end branch cbranch_scc0 cbranch_scc1 cbranch_vccz cbranch_vccnz cbranch_execz "
     "cbranch_execnz cbranch_cdbgsys cbranch_cdbguser cbranch_cdbgsys_or_user "
     "cbranch_cdbgsys_and_user"},
    {Sopp, 48, "s_",
     "endpgm endpgm_saved endpgm_ordered_ps_done - wakeup setprio sendmsg sendmsghalt "
     "incperflevel decperflevel ttracedata ttracedata_imm icache_inv barrier"},

    {Smem, 0, "s_",
     "load_b32=load_dword load_b64=load_dwordx2 load_b128=load_dwordx4 load_b256=load_dwordx8 "
     "load_b512=load_dwordx16 - - - buffer_load_b32=buffer_load_dword "
     "buffer_load_b64=buffer_load_dwordx2 buffer_load_b128=buffer_load_dwordx4 "
     "buffer_load_b256=buffer_load_dwordx8 buffer_load_b512=buffer_load_dwordx16"},
    {Smem, 32, "s_", "gl1_inv dcache_inv atc_probe atc_probe_buffer"},
};

constexpr OpcodeRun kVector[] = {
    {Vop3, 0, "v_cmp_", kFloatRelations, "_f16"},
    {Vop3, 16, "v_cmp_", kFloatRelations, "_f32"},
    {Vop3, 32, "v_cmp_", kFloatRelations, "_f64"},
    {Vop3, 48, "v_cmp_", kShortRelations, "_i16"},
    {Vop3, 56, "v_cmp_", kShortRelations, "_u16"},
    {Vop3, 64, "v_cmp_", kIntegerRelations, "_i32"},
    {Vop3, 72, "v_cmp_", kIntegerRelations, "_u32"},
    {Vop3, 80, "v_cmp_", kIntegerRelations, "_i64"},
    {Vop3, 88, "v_cmp_", kIntegerRelations, "_u64"},
    {Vop3, 125, "v_cmp_class_", "f16 f32 f64"},
    {Vop3, 128, "v_cmpx_", kFloatRelations, "_f16"},
    {Vop3, 144, "v_cmpx_", kFloatRelations, "_f32"},
    {Vop3, 160, "v_cmpx_", kFloatRelations, "_f64"},
    {Vop3, 176, "v_cmpx_", kShortRelations, "_i16"},
    {Vop3, 184, "v_cmpx_", kShortRelations, "_u16"},
    {Vop3, 192, "v_cmpx_", kIntegerRelations, "_i32"},
    {Vop3, 200, "v_cmpx_", kIntegerRelations, "_u32"},
    {Vop3, 208, "v_cmpx_", kIntegerRelations, "_i64"},
    {Vop3, 216, "v_cmpx_", kIntegerRelations, "_u64"},
    {Vop3, 253, "v_cmpx_class_", "f16 f32 f64"},
    {Vop3, 257, "v_",
     "cndmask_b32 dot2acc_f32_f16=dot2c_f32_f16 add_f32 sub_f32 subrev_f32 fmac_dx9_zero_f32 "
     "mul_dx9_zero_f32=mul_legacy_f32 mul_f32 mul_i32_i24 mul_hi_i32_i24 mul_u32_u24 "
     "mul_hi_u32_u24 - - min_f32 max_f32 min_i32 max_i32 min_u32 max_u32 - - - lshlrev_b32 "
     "lshrrev_b32 ashrrev_i32 and_b32 or_b32 xor_b32 xnor_b32 - add_co_ci_u32=addc_co_u32 "
     "sub_co_ci_u32=subb_co_u32 subrev_co_ci_u32=subbrev_co_u32 - - add_nc_u32=add_u32 "
     "sub_nc_u32=sub_u32 subrev_nc_u32=subrev_u32 - - - fmac_f32 fmamk_f32 fmaak_f32 - "
     "cvt_pk_rtz_f16_f32=cvt_pkrtz_f16_f32 - - add_f16 sub_f16 subrev_f16 mul_f16 fmac_f16 "
     "fmamk_f16 fmaak_f16 max_f16 min_f16 ldexp_f16 pk_fmac_f16"},
    {Vop3, 384, "v_",
     "nop mov_b32 readfirstlane_b32 cvt_i32_f64 cvt_f64_i32 cvt_f32_i32 cvt_f32_u32 cvt_u32_f32 "
     "cvt_i32_f32 - cvt_f16_f32 cvt_f32_f16 cvt_nearest_i32_f32=cvt_rpi_i32_f32 "
     "cvt_floor_i32_f32=cvt_flr_i32_f32 cvt_off_f32_i4 cvt_f32_f64 cvt_f64_f32 cvt_f32_ubyte0 "
     "cvt_f32_ubyte1 cvt_f32_ubyte2 cvt_f32_ubyte3 cvt_u32_f64 cvt_f64_u32 trunc_f64 ceil_f64 "
     "rndne_f64 floor_f64 pipeflush mov_b16 - - - fract_f32 trunc_f32 ceil_f32 rndne_f32 "
     "floor_f32 exp_f32 - log_f32 - - rcp_f32 rcp_iflag_f32 - - rsq_f32 rcp_f64 - rsq_f64 - "
     "sqrt_f32 sqrt_f64 sin_f32 cos_f32 not_b32 bfrev_b32 clz_i32_u32=ffbh_u32 "
     "ctz_i32_b32=ffbl_b32 cls_i32=ffbh_i32 frexp_exp_i32_f64 frexp_mant_f64 fract_f64 "
     "frexp_exp_i32_f32 frexp_mant_f32 - movreld_b32 movrels_b32 movrelsd_b32 - - - "
     "movrelsd_2_b32"},
    {Vop3, 464, "v_",
     "cvt_f16_u16 cvt_f16_i16 cvt_u16_f16 cvt_i16_f16 rcp_f16 sqrt_f16 rsq_f16 log_f16 exp_f16 "
     "frexp_mant_f16 frexp_exp_i16_f16 floor_f16 ceil_f16 trunc_f16 rndne_f16 fract_f16 sin_f16 "
     "cos_f16 sat_pk_u8_i16 cvt_norm_i16_f16 cvt_norm_u16_f16 swap_b32 swap_b16 permlane64_b32 "
     "swaprel_b32 not_b16 cvt_i32_i16 cvt_u32_u16"},
    {Vop3, 521, "v_",
     "fma_dx9_zero_f32 mad_i32_i24 mad_u32_u24 cubeid_f32 cubesc_f32 cubetc_f32 cubema_f32 "
     "bfe_u32 bfe_i32 bfi_b32 fma_f32 fma_f64 lerp_u8 alignbit_b32 alignbyte_b32 mullit_f32 "
     "min3_f32 min3_i32 min3_u32 max3_f32 max3_i32 max3_u32 med3_f32 med3_i32 med3_u32 sad_u8 "
     "sad_hi_u8 sad_u16 sad_u32 cvt_pk_u8_f32 div_fixup_f32 div_fixup_f64"},
    {Vop3, 567, "v_",
     "div_fmas_f32 div_fmas_f64 msad_u8 qsad_pk_u16_u8 mqsad_pk_u16_u8 - mqsad_u32_u8 - - "
     "xor3_b32 mad_u16 - - perm_b32 xad_u32 lshl_add_u32 add_lshl_u32 fma_f16 min3_f16 min3_i16 "
     "min3_u16 max3_f16 max3_i16 max3_u16 med3_f16 med3_i16 med3_u16 - mad_i16 div_fixup_f16 "
     "add3_u32 lshl_or_b32 and_or_b32 or3_b32 mad_u32_u16 mad_i32_i16 permlane16_b32 "
     "permlanex16_b32 cndmask_b16 maxmin_f32 minmax_f32 maxmin_f16 minmax_f16 maxmin_u32 "
     "minmax_u32 maxmin_i32 minmax_i32 dot2_f16_f16 dot2_bf16_bf16"},
    {Vop3, 764, "v_",
     "div_scale_f32 div_scale_f64 mad_u64_u32 mad_i64_i32 add_co_u32 sub_co_u32 subrev_co_u32 "
     "add_nc_u16=add_u16 sub_nc_u16=sub_u16 mul_lo_u16 cvt_pk_i16_f32 cvt_pk_u16_f32 - max_u16 "
     "max_i16 min_u16 min_i16 add_nc_i16=add_i16 sub_nc_i16=sub_i16 - - pack_b32_f16 "
     "cvt_pk_norm_i16_f16=cvt_pknorm_i16_f16 cvt_pk_norm_u16_f16=cvt_pknorm_u16_f16"},
    {Vop3, 796, "v_",
     "ldexp_f32 bfm_b32 bcnt_u32_b32 mbcnt_lo_u32_b32 mbcnt_hi_u32_b32 "
     "cvt_pk_norm_i16_f32=cvt_pknorm_i16_f32 cvt_pk_norm_u16_f32=cvt_pknorm_u16_f32 "
     "cvt_pk_u16_u32 cvt_pk_i16_i32 sub_nc_i32=sub_i32 add_nc_i32=add_i32 add_f64 mul_f64 min_f64 "
     "max_f64 ldexp_f64 mul_lo_u32 mul_hi_u32 mul_hi_i32 trig_preop_f64"},
    {Vop3, 824, "v_", "lshlrev_b16 lshrrev_b16 ashrrev_i16 - lshlrev_b64 lshrrev_b64 ashrrev_i64"},
    {Vop3, 864, "v_", "readlane_b32 writelane_b32 and_b16 or_b16 xor_b16"},

    {Vop3p, 0, "v_",
     "pk_mad_i16 pk_mul_lo_u16 pk_add_i16 pk_sub_i16 pk_lshlrev_b16 pk_lshrrev_b16 pk_ashrrev_i16 "
     "pk_max_i16 pk_min_i16 pk_mad_u16 pk_add_u16 pk_sub_u16 pk_max_u16 pk_min_u16 pk_fma_f16 "
     "pk_add_f16 pk_mul_f16 pk_min_f16 pk_max_f16 dot2_f32_f16 - - dot4_i32_iu8 dot4_u32_u8 "
     "dot8_i32_iu4 dot8_u32_u4 dot2_f32_bf16"},
    {Vop3p, 32, "v_", "fma_mix_f32 fma_mixlo_f16 fma_mixhi_f16"},
    {Vop3p, 64, "v_",
     "wmma_f32_16x16x16_f16 wmma_f32_16x16x16_bf16 wmma_f16_16x16x16_f16 wmma_bf16_16x16x16_bf16 "
     "wmma_i32_16x16x16_iu8 wmma_i32_16x16x16_iu4"},

    {Vopd, 0, "v_",
     "dual_fmac_f32=fmac_f32 dual_fmaak_f32=fmaak_f32 dual_fmamk_f32=fmamk_f32 "
     "dual_mul_f32=mul_f32 dual_add_f32=add_f32 dual_sub_f32=sub_f32 dual_subrev_f32=subrev_f32 "
     "dual_mul_dx9_zero_f32=mul_legacy_f32 dual_mov_b32=mov_b32 dual_cndmask_b32=cndmask_b32 "
     "dual_max_f32=max_f32 dual_min_f32=min_f32 dual_dot2acc_f32_f16=dot2c_f32_f16 "
     "dual_dot2acc_f32_bf16=dot2acc_f32_bf16 - - dual_add_nc_u32=add_u32 "
     "dual_lshlrev_b32=lshlrev_b32 dual_and_b32=and_b32"},
};

constexpr OpcodeRun kMemory[] = {
    {Ds, 0, "ds_",
     "add_u32 sub_u32 rsub_u32 inc_u32 dec_u32 min_i32 max_i32 min_u32 max_u32 and_b32 or_b32 "
     "xor_b32 mskor_b32 store_b32=write_b32 store_2addr_b32=write2_b32 "
     "store_2addr_stride64_b32=write2st64_b32 cmpstore_b32 cmpstore_f32 min_f32 max_f32 nop "
     "add_f32 - - gws_sema_release_all gws_init gws_sema_v gws_sema_br gws_sema_p gws_barrier "
     "store_b8=write_b8 store_b16=write_b16 add_rtn_u32 sub_rtn_u32 rsub_rtn_u32 inc_rtn_u32 "
     "dec_rtn_u32 min_rtn_i32 max_rtn_i32 min_rtn_u32 max_rtn_u32 and_rtn_b32 or_rtn_b32 "
     "xor_rtn_b32 mskor_rtn_b32 storexchg_rtn_b32=wrxchg_rtn_b32 "
     "storexchg_2addr_rtn_b32=wrxchg2_rtn_b32 "
     "storexchg_2addr_stride64_rtn_b32=wrxchg2st64_rtn_b32 cmpstore_rtn_b32 cmpstore_rtn_f32 "
     "min_rtn_f32 max_rtn_f32 wrap_rtn_b32 swizzle_b32 load_b32=read_b32 load_2addr_b32=read2_b32 "
     "load_2addr_stride64_b32=read2st64_b32 load_i8=read_i8 load_u8=read_u8 load_i16=read_i16 "
     "load_u16=read_u16 consume append ordered_count add_u64 sub_u64 rsub_u64 inc_u64 dec_u64 "
     "min_i64 max_i64 min_u64 max_u64 and_b64 or_b64 xor_b64 mskor_b64 store_b64=write_b64 "
     "store_2addr_b64=write2_b64 store_2addr_stride64_b64=write2st64_b64 cmpstore_b64 "
     "cmpstore_f64 min_f64 max_f64"},
    {Ds, 96, "ds_",
     "add_rtn_u64 sub_rtn_u64 rsub_rtn_u64 inc_rtn_u64 dec_rtn_u64 min_rtn_i64 max_rtn_i64 "
     "min_rtn_u64 max_rtn_u64 and_rtn_b64 or_rtn_b64 xor_rtn_b64 mskor_rtn_b64 "
     "storexchg_rtn_b64=wrxchg_rtn_b64 storexchg_2addr_rtn_b64=wrxchg2_rtn_b64 "
     "storexchg_2addr_stride64_rtn_b64=wrxchg2st64_rtn_b64 cmpstore_rtn_b64 cmpstore_rtn_f64 "
     "min_rtn_f64 max_rtn_f64 - - load_b64=read_b64 load_2addr_b64=read2_b64 "
     "load_2addr_stride64_b64=read2st64_b64 add_rtn_f32 add_gs_reg_rtn sub_gs_reg_rtn - - "
     "condxchg32_rtn_b64"},
    {Ds, 160, "ds_",
     "store_b8_d16_hi=write_b8_d16_hi store_b16_d16_hi=write_b16_d16_hi load_u8_d16=read_u8_d16 "
     "load_u8_d16_hi=read_u8_d16_hi load_i8_d16=read_i8_d16 load_i8_d16_hi=read_i8_d16_hi "
     "load_u16_d16=read_u16_d16 load_u16_d16_hi=read_u16_d16_hi"},
    {Ds, 173, "ds_",
     "bvh_stack_rtn_b32 - - store_addtid_b32=write_addtid_b32 load_addtid_b32=read_addtid_b32 "
     "permute_b32 bpermute_b32"},
    {Ds, 222, "ds_", "store_b96=write_b96 store_b128=write_b128"},
    {Ds, 254, "ds_", "load_b96=read_b96 load_b128=read_b128"},

    {Flat, 16, "flat_", kLoadsAndStores},
    {Flat, 51, "flat_atomic_", kAtomics},
    {Flat, 55, "", "-"},

    {Scratch, 16, "scratch_", kLoadsAndStores},

    {Global, 16, "global_", kLoadsAndStores},
    {Global, 40, "global_", "load_addtid_b32 store_addtid_b32"},
    {Global, 51, "global_atomic_", kAtomics},

    {Mubuf, 0, "buffer_", kFormatted},
    {Mubuf, 16, "buffer_", kLoadsAndStores},
    {Mubuf, 38, "buffer_",
     "load_d16_hi_format_x=load_format_d16_hi_x store_d16_hi_format_x=store_format_d16_hi_x - - - "
     "gl0_inv gl1_inv"},
    {Mubuf, 51, "buffer_atomic_", kAtomics},

    {Mtbuf, 0, "tbuffer_", kFormatted},
};

/// These are only named.
constexpr OpcodeRun kGraphics[] = {
    {Mimg, 0, "image_",
     "load load_mip load_pck load_pck_sgn load_mip_pck load_mip_pck_sgn store store_mip store_pck "
     "store_mip_pck atomic_swap atomic_cmpswap atomic_add atomic_sub atomic_smin atomic_umin "
     "atomic_smax atomic_umax atomic_and atomic_or atomic_xor atomic_inc atomic_dec get_resinfo "
     "msaa_load bvh_intersect_ray bvh64_intersect_ray sample sample_d sample_l sample_b sample_lz "
     "sample_c sample_c_d sample_c_l sample_c_b sample_c_lz sample_o sample_d_o sample_l_o "
     "sample_b_o sample_lz_o sample_c_o sample_c_d_o sample_c_l_o sample_c_b_o sample_c_lz_o "
     "gather4 gather4_l gather4_b gather4_lz gather4_c gather4_c_lz gather4_o gather4_lz_o "
     "gather4_c_lz_o get_lod sample_d_g16 sample_c_d_g16 sample_d_o_g16 sample_c_d_o_g16 - - - "
     "sample_cl sample_d_cl sample_b_cl sample_c_cl sample_c_d_cl sample_c_b_cl sample_cl_o "
     "sample_d_cl_o sample_b_cl_o sample_c_cl_o sample_c_d_cl_o sample_c_b_cl_o"},
    {Mimg, 84, "image_", "sample_c_d_cl_g16 sample_d_cl_o_g16 sample_c_d_cl_o_g16"},
    {Mimg, 95, "image_",
     "sample_d_cl_g16 gather4_cl gather4_b_cl gather4_c_cl gather4_c_l gather4_c_b gather4_c_b_cl"},
    {Mimg, 144, "image_", "gather4h"},

    {Interpolation, 0, "v_",
     "interp_p10_f32 interp_p2_f32 interp_p10_f16_f32 interp_p2_f16_f32 interp_p10_rtz_f16_f32 "
     "interp_p2_rtz_f16_f32"},

    {LdsDirect, 0, "lds_", "param_load direct_load"},
    {Export, 0, "", "exp"},
};

}  // namespace

const OpcodeTable& opcodes() {
  static const OpcodeTable table{kScalar, kVector, kMemory, kGraphics};
  return table;
}

}  // namespace wavestep::vgpu::gfx11
