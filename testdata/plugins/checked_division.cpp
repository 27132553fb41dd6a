// An ordinary LLVM pass plugin. A GPU divides by zero in silence; this pass makes that a trap.
//
//   clang++-22 -shared -fPIC $(llvm-config-22 --cxxflags) checked_division.cpp -o libchecked_division.so
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

struct CheckedDivision : PassInfoMixin<CheckedDivision> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    SmallVector<Instruction *> Divisions;
    for (Instruction &I : instructions(F))
      if (I.isIntDivRem() && I.getType()->isIntegerTy())
        Divisions.push_back(&I);
    for (Instruction *Division : Divisions) {
      IRBuilder<> Builder(Division);
      Value *IsZero = Builder.CreateIsNull(Division->getOperand(1));
      Builder.SetInsertPoint(SplitBlockAndInsertIfThen(IsZero, Division->getIterator(), /*Unreachable=*/true));
      Builder.CreateIntrinsic(Intrinsic::trap, {});
    }
    return Divisions.empty() ? PreservedAnalyses::all() : PreservedAnalyses::none();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "checked-division", "1", [](PassBuilder &Passes) {
            Passes.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &Manager, auto) {
              if (Name == "checked-division")
                Manager.addPass(CheckedDivision());
              return Name == "checked-division";
            });
          }};
}
