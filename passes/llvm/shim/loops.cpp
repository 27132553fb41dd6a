// LLVM's view of a function's loops, and their hints for the unroller.
#include "shim.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

using namespace llvm;

// Has its twin in src/ir/loops.rs.
struct FoundLoop {
  // The header comes first.
  BasicBlock *const *Blocks;
  size_t BlockCount;
  // Null if there are several ways back to the header.
  Instruction *Latch;
  // 0 where it isn't a constant.
  uint32_t Rounds, MostRounds, Depth;
};

// A loop comes before those inside it.
extern "C" void kpipe_find_loops(LLVMValueRef Ref, void *State, void (*Put)(void *, const FoundLoop &)) {
  Function &F = *unwrap<Function>(Ref);
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  if (Loops.empty())
    return;
  TargetLibraryInfoImpl Libraries(F.getParent()->getTargetTriple());
  TargetLibraryInfo Library(Libraries);
  AssumptionCache Assumptions(F);
  ScalarEvolution Counts(F, Library, Assumptions, Dominators, Loops);
  for (Loop *L : Loops.getLoopsInPreorder()) {
    BasicBlock *Latch = L->getLoopLatch();
    Put(State, {L->getBlocks().data(), L->getNumBlocks(), Latch ? Latch->getTerminator() : nullptr,
                Counts.getSmallConstantTripCount(L), Counts.getSmallConstantMaxTripCount(L), L->getLoopDepth()});
  }
}

static constexpr StringLiteral UnrollPrefix = "llvm.loop.unroll.";

// What follows the prefix in the first of its hints for the unroller, or nothing.
extern "C" Text kpipe_unroll_hint(LLVMValueRef Latch) {
  if (MDNode *Id = unwrap<Instruction>(Latch)->getMetadata(LLVMContext::MD_loop))
    for (const MDOperand &Entry : drop_begin(Id->operands()))
      if (auto *Hint = dyn_cast_or_null<MDTuple>(Entry.get()); Hint && Hint->getNumOperands())
        if (auto *Name = dyn_cast_or_null<MDString>(Hint->getOperand(0)))
          if (StringRef Rest = Name->getString(); Rest.consume_front(UnrollPrefix))
            return text(Rest);
  return {};
}

// An empty hint only removes the others. A count of 0 is left out.
extern "C" void kpipe_set_unroll_hint(LLVMValueRef Ref, Text Hint, uint32_t Count) {
  Instruction &Latch = *unwrap<Instruction>(Ref);
  LLVMContext &Context = Latch.getContext();
  SmallVector<MDNode *> Added;
  SmallVector<Metadata *> Parts = {MDString::get(Context, (UnrollPrefix + Hint.ref()).str())};
  if (Count)
    Parts.push_back(ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(Context), Count)));
  if (Hint.Size)
    Added.push_back(MDNode::get(Context, Parts));
  MDNode *Id = Latch.getMetadata(LLVMContext::MD_loop);
  Latch.setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(Context, Id, {UnrollPrefix}, Added));
}
