// For tests: a pass in the middle of the default pipelines that misbehaves on functions with certain names.
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

#include <csignal>
#include <unistd.h>

using namespace llvm;

struct Sabotage : PassInfoMixin<Sabotage> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    if (F.getName() == "killed")
      raise(SIGKILL);
    if (F.getName() == "aborts")
      report_fatal_error("planted fault", /*gen_crash_diag=*/false);
    while (F.getName() == "hangs")
      pause();
    return PreservedAnalyses::all();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "sabotage", "1", [](PassBuilder &Passes) {
            Passes.registerVectorizerStartEPCallback(
                [](FunctionPassManager &Manager, OptimizationLevel) { Manager.addPass(Sabotage()); });
          }};
}
