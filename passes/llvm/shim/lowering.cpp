// The back end's table of the operations that it can select.
#include "shim.h"

#include "llvm-c/TargetMachine.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {
struct Table : TargetLoweringBase {
  using TargetLoweringBase::setOperationAction;
};
} // namespace

// Has the generic code spell out the step that makes a vector of this type from its first lane.
extern "C" void kpipe_expand_scalar_to_vector(LLVMTargetMachineRef Machine, LLVMValueRef AnyFunction, LLVMTypeRef Vector) {
  auto *Subtarget = reinterpret_cast<TargetMachine *>(Machine)->getSubtargetImpl(*unwrap<Function>(AnyFunction));
  TargetLoweringBase &Lowering = const_cast<TargetLowering &>(*Subtarget->getTargetLowering());
  void (TargetLoweringBase::*Set)(unsigned, MVT, TargetLoweringBase::LegalizeAction) = &Table::setOperationAction;
  (Lowering.*Set)(ISD::SCALAR_TO_VECTOR, MVT::getVT(unwrap(Vector)), TargetLoweringBase::Expand);
}
