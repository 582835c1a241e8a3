#include "builtin/catalogue.h"

#include "authored/kernel_operator.h"
#include "ops/open_operators.h"
#include "ops/operators.h"
#include "templates/attention/cpu/plan.h"
#include "templates/attention/decode/plan.h"
#include "templates/attention/hopper/plan.h"
#include "templates/attention/mma/plan.h"
#include "templates/attention/plain/plan.h"
#include "templates/cpu/cpu_template.h"
#include "templates/depthwise/depthwise_plan.h"
#include "templates/fused/separable/plan.h"
#include "templates/fused/squeeze/plan.h"
#include "templates/gemv/gemv_plan.h"
#include "templates/hopper/hopper_plan.h"
#include "templates/mma/mma_plan.h"
#include "templates/norm/cpu/plan.h"
#include "templates/norm/groups/plan.h"
#include "templates/norm/rows/plan.h"
#include "templates/patch/patch_plan.h"
#include "templates/simt/simt_plan.h"
#include "templates/skinny/skinny_plan.h"
#include "templates/vendor_glue.h"
#include "templates/winograd/winograd_plan.h"
#include "vendors/vendors.h"

namespace hone {

namespace {

Operators with_users_own(Operators operators) {
  operators.types.push_back(authored::KernelOperator::type());
  operators.open = open_operators();
  return operators;
}

}  // namespace

const Catalogue& builtin_catalogue() {
  static const Catalogue catalogue{
      .operators = with_users_own(builtin_operators()),
      .templates = {&family_of<HopperPlan, HopperFamilies>(), &family_of<MmaPlan>(),
                    &family_of<SimtPlan>(), &family_of<PatchPlan, FusedFamilies>(),
                    &family_of<DepthwisePlan>(), &family_of<WinogradPlan>(), &family_of<GemvPlan>(),
                    &family_of<SkinnyPlan>(), &cpu_template(),
                    &attention_family<HopperAttentionPlan>(),
                    &attention_family<DecodeAttentionPlan>(), &attention_family<MmaAttentionPlan>(),
                    &attention_family<PlainAttentionPlan>(), &attention_family<CpuAttentionPlan>(),
                    &norm_family<RowsNormPlan>(), &norm_family<GroupsNormPlan>(),
                    &norm_family<CpuNormPlan>(),
                    &family_of<SeparablePlan, PairFamilies<SeparableConv>>(),
                    &family_of<SqueezePlan, PairFamilies<SqueezeExcite>>()},
      .vendors = {open_vendor, vendor_role, add_vendor_glue, first_vendor_picks},
      .probe = "dense m=8 n=4 k=32"};
  return catalogue;
}

}  // namespace hone
