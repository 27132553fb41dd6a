// Puts Rust passes into LLVM's pass manager, and carries their messages through LLVM's context.
#include "shim.h"

#include "llvm-c/TargetMachine.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

struct RustPasses {
  const void *State;
  // The pass or pipeline of that name, or null.
  const void *(*Find)(const void *, Text);
  // Lists the members of a named pipeline, in LLVM's syntax; empty for a single pass.
  Text (*Members)(const void *);
  bool (*Run)(const void *, LLVMModuleRef);
  // Unless null, told the name of each pass that begins, and an empty one when it ends.
  void (*SwitchClock)(Text);
  // Whether the IR is verified after each pass that changes it.
  bool Verifies;
};

namespace {
struct RustPass : PassInfoMixin<RustPass> {
  RustPasses Passes;
  const void *Pass;
  std::string Name;

  RustPass(RustPasses Passes, const void *Pass, StringRef Name) : Passes(Passes), Pass(Pass), Name(Name) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    // LLVM would ask under the name of this class.
    if (OptPassGate &Gate = M.getContext().getOptPassGate(); Gate.isEnabled() && !Gate.shouldRunPass(Name, "[module]"))
      return PreservedAnalyses::all();
    if (Passes.SwitchClock)
      Passes.SwitchClock(text(Name));
    bool Changed = Passes.Run(Pass, wrap(&M));
    if (Passes.SwitchClock)
      Passes.SwitchClock({});
    std::string Complaint;
    if (raw_string_ostream Stream(Complaint); Changed && Passes.Verifies && verifyModule(M, &Stream))
      report_fatal_error(Twine("the pass `") + Name + "` left invalid IR: " + Complaint, /*gen_crash_diag=*/false);
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) { OS << Name; }
  static bool isRequired() { return true; }
};

struct PassMessage final : DiagnosticInfo {
  const Message &M;

  static int kind() {
    static const int Kind = getNextAvailablePluginDiagnosticKind();
    return Kind;
  }
  explicit PassMessage(const Message &M)
      : DiagnosticInfo(kind(), M.Severity == Level::Error ? DS_Error : DS_Warning), M(M) {}
  void print(DiagnosticPrinter &Out) const override {
    if (M.File.Size)
      Out << M.File.ref() << ":" << M.Line << ": ";
    Out << M.Body.ref() << " [" << M.Code.ref() << "]";
  }
};

struct Forwarder final : DiagnosticHandler {
  MessageSink Sink;

  explicit Forwarder(MessageSink Sink) : Sink(Sink) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getKind() == PassMessage::kind()) {
      Sink(static_cast<const PassMessage &>(Info).M);
    } else if (Info.getSeverity() == DS_Error) {
      std::string Body;
      raw_string_ostream Stream(Body);
      DiagnosticPrinterRawOStream Printer(Stream);
      if (auto *Unsupported = dyn_cast<DiagnosticInfoUnsupported>(&Info)) {
        StringRef File;
        unsigned Line = 0, Column = 0;
        if (Unsupported->isLocationAvailable())
          Unsupported->getLocation(File, Line, Column);
        Stream << Unsupported->getMessage();
        Sink({Level::Error, {}, text(Body), {}, {}, text(File), Line, Column});
      } else {
        Info.print(Printer);
        Sink.error(Body);
      }
    }
    return true;
  }
};
} // namespace

extern "C" void kpipe_diagnose(LLVMContextRef Context, const Message *M) { unwrap(Context)->diagnose(PassMessage(*M)); }

extern "C" void kpipe_forward_diagnostics(LLVMContextRef Context, MessageSink Sink) {
  unwrap(Context)->setDiagnosticHandler(std::make_unique<Forwarder>(Sink));
}

extern "C" void kpipe_fatal(Text Reason) { report_fatal_error(Reason.ref(), /*gen_crash_diag=*/false); }

extern "C" bool kpipe_parse_options(const char *const *Arguments, size_t Count, TextSink Error) {
  std::string Complaint;
  raw_string_ostream Stream(Complaint);
  bool Parsed = cl::ParseCommandLineOptions(Count, Arguments, "", &Stream);
  Error(Complaint);
  return Parsed;
}

extern "C" void kpipe_register_passes(PassBuilder *Builder, RustPasses Passes) {
  Builder->registerPipelineParsingCallback(
      [=](StringRef Name, ModulePassManager &Manager, ArrayRef<PassBuilder::PipelineElement> Inner) {
        const void *Pass = Passes.Find(Passes.State, text(Name));
        if (!Pass || !Inner.empty())
          return false;
        if (StringRef Members = Passes.Members(Pass).ref(); !Members.empty())
          return !errorToBool(Builder->parsePassPipeline(Manager, Members));
        Manager.addPass(RustPass(Passes, Pass, Name));
        return true;
      });
}

static void timePasses(PassInstrumentationCallbacks &Callbacks, void (*Switch)(Text)) {
  auto Begin = [&Callbacks, Switch](StringRef Class, Any) {
    bool OnlyRunsOthers = isSpecialPass(Class, {"PassManager", "PassAdaptor", "Proxy", "RustPass"});
    StringRef Name = OnlyRunsOthers ? "(pass manager)" : Callbacks.getPassNameForClassName(Class);
    Switch(text(Name.empty() ? Class : Name));
  };
  auto End = [Switch](auto &&...) { Switch({}); };
  Callbacks.registerBeforeNonSkippedPassCallback(Begin);
  Callbacks.registerBeforeAnalysisCallback(Begin);
  Callbacks.registerAfterPassCallback(End);
  Callbacks.registerAfterPassInvalidatedCallback(End);
  Callbacks.registerAfterAnalysisCallback(End);
}

// A null module only checks that the plugins load and the pipeline parses.
extern "C" bool kpipe_run_pipeline(LLVMContextRef Context, LLVMModuleRef M, LLVMTargetMachineRef Machine,
                                   Text Pipeline, RustPasses Passes, const Text *Plugins, size_t PluginCount,
                                   bool VerifyEach, TextSink Error) {
  PassInstrumentationCallbacks Callbacks;
  PipelineTuningOptions Tuning;
  Tuning.SLPVectorization = true;
  PassBuilder Builder(reinterpret_cast<TargetMachine *>(Machine), Tuning, std::nullopt, &Callbacks);
  kpipe_register_passes(&Builder, Passes);
  for (Text Path : ArrayRef(Plugins, PluginCount)) {
    Expected<PassPlugin> Plugin = PassPlugin::Load(Path.ref().str());
    if (!Plugin) {
      Error(toString(Plugin.takeError()));
      return false;
    }
    Plugin->registerPassBuilderCallbacks(Builder);
  }

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Cycles;
  ModuleAnalysisManager Modules;
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Cycles);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Cycles, Modules);
  StandardInstrumentations Instruments(*unwrap(Context), /*DebugLogging=*/false, VerifyEach);
  Instruments.registerCallbacks(Callbacks, &Modules);

  if (Passes.SwitchClock)
    timePasses(Callbacks, Passes.SwitchClock);

  ModulePassManager Manager;
  if (llvm::Error Failure = Builder.parsePassPipeline(Manager, Pipeline.ref())) {
    Error(toString(std::move(Failure)));
    return false;
  }
  if (M)
    Manager.run(*unwrap(M), Modules);
  return true;
}
