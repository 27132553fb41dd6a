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

// Has its twin in src/machine.rs.
enum class Step : uint32_t { FromFirstLane, SwapBytes };

// Has the generic code spell out this step for vectors of this type.
extern "C" void kpipe_expand_step(LLVMTargetMachineRef Machine, LLVMValueRef AnyFunction, Step Which, LLVMTypeRef Vector) {
  auto *Subtarget = reinterpret_cast<TargetMachine *>(Machine)->getSubtargetImpl(*unwrap<Function>(AnyFunction));
  TargetLoweringBase &Lowering = const_cast<TargetLowering &>(*Subtarget->getTargetLowering());
  void (TargetLoweringBase::*Set)(unsigned, MVT, TargetLoweringBase::LegalizeAction) = &Table::setOperationAction;
  unsigned Opcode = Which == Step::SwapBytes ? ISD::BSWAP : ISD::SCALAR_TO_VECTOR;
  (Lowering.*Set)(Opcode, MVT::getVT(unwrap(Vector)), TargetLoweringBase::Expand);
}
