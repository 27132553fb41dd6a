// For tests: a pass in the middle of the default pipelines that takes `a - b` for `b - a`.
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

struct SwapSubtraction : PassInfoMixin<SwapSubtraction> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (I.getOpcode() == Instruction::Sub || I.getOpcode() == Instruction::FSub)
        I.getOperandUse(0).swap(I.getOperandUse(1));
    return PreservedAnalyses::none();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "miscompile", "1", [](PassBuilder &Passes) {
            Passes.registerVectorizerStartEPCallback(
                [](FunctionPassManager &Manager, OptimizationLevel) { Manager.addPass(SwapSubtraction()); });
          }};
}
