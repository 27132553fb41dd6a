// Runs clang's front end in this process.
#include "clang_cuda.h"
#include "clang_diagnostics.h"
#include "clang_files.h"
#include "clang_notes.h"
#include "clang_program.h"
#include "clang_tokens.h"
#include "clang_tree.h"

#include "clang/Basic/TargetInfo.h"
#include "clang/CodeGen/BackendUtil.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/TargetSelect.h"

using namespace clang;

namespace {
// Generates IR and nothing more: no pass runs before kpipe's.
struct GenerateIR final : ASTFrontendAction {
  llvm::LLVMContext &Context;
  const ClangJob &Job;
  HostErrors &Host;
  CodeGenerator *Generator = nullptr;
  std::unique_ptr<llvm::Module> Result;

  GenerateIR(llvm::LLVMContext &Context, const ClangJob &Job, HostErrors &Host)
      : Context(Context), Job(Job), Host(Host) {}
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef File) override {
    watchPreprocessor(Compiler, Job, Host.Shared, /*IsPrecompiling=*/false);
    // Only CUDA needs code for its tree: a kernel's spelling is checked against the module.
    if (Job.Tree && !Compiler.getLangOpts().CUDA)
      return std::make_unique<ASTConsumer>();
    auto Consumer = CreateLLVMCodeGen(Compiler, File, Context);
    Generator = Consumer.get();
    if (Compiler.getLangOpts().CUDA)
      return deviceConsumer(Compiler, std::move(Consumer), Host, Job.Findings);
    return Consumer;
  }
  void EndSourceFileAction() override {
    CompilerInstance &Compiler = getCompilerInstance();
    if (Job.Tree && Compiler.hasASTContext())
      (*Job.Tree)(wantsProgram(Compiler) ? describeProgram(Compiler) : describeTree(Compiler.getASTContext()));
    if (Compiler.getDiagnostics().hasErrorOccurred())
      return;
    if (!Generator || !Generator->GetModule()) {
      if (Job.Tree)
        Result = std::make_unique<llvm::Module>("tree", Context);
      return;
    }
    if (Compiler.getTarget().getTriple().isNVPTX())
      noteDeclarations(Compiler, *Generator);
    Result = std::unique_ptr<llvm::Module>(Generator->ReleaseModule());
  }
};

// Leaves the precompiled header in memory.
struct Precompile final : GeneratePCHAction {
  const ClangJob &Job;
  HostErrors &Host;
  std::shared_ptr<PCHBuffer> Result = std::make_shared<PCHBuffer>();

  Precompile(const ClangJob &Job, HostErrors &Host) : Job(Job), Host(Host) {}
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    watchPreprocessor(Compiler, Job, Host.Shared, /*IsPrecompiling=*/true);
    const FrontendOptions &Options = Compiler.getFrontendOpts();
    auto Writer = std::make_unique<PCHGenerator>(
        Compiler.getPreprocessor(), Compiler.getModuleCache(), Options.OutputFile, /*isysroot=*/"", Result,
        Compiler.getCodeGenOpts(), Options.ModuleFileExtensions, /*AllowASTWithErrors=*/false, +Options.IncludeTimestamps);
    return lazyHeaderConsumer(Compiler, Host, std::move(Writer));
  }
};

void appendToMainFile(CompilerInvocation &Invocation, llvm::vfs::FileSystem &Files, StringRef Epilogue) {
  for (const FrontendInputFile &Main : Invocation.getFrontendOpts().Inputs)
    if (auto Contents = Files.getBufferForFile(Main.getFile())) {
      std::string Whole = ((*Contents)->getBuffer() + "\n\n" + Epilogue).str();
      Invocation.getPreprocessorOpts().addRemappedFile(
          Main.getFile(), llvm::MemoryBuffer::getMemBufferCopy(Whole, Main.getFile()).release());
    }
}

bool execute(const ClangJob &Job, CompilerInstance &Compiler, Forwarder &Messages, FrontendAction &Action) {
  CompilerInvocation &Invocation = Compiler.getInvocation();
  DiagnosticOptions Options;
  DiagnosticsEngine ArgumentErrors(DiagnosticIDs::create(), Options, &Messages, /*ShouldOwnClient=*/false);
  if (!CompilerInvocation::CreateFromArgs(Invocation, ArrayRef(Job.Arguments, Job.ArgumentCount), ArgumentErrors))
    return false;
  auto Files = fileSystemOf(Job);
  if (Job.Epilogue.Size)
    appendToMainFile(Invocation, *Files, Job.Epilogue.ref());
  Compiler.createVirtualFileSystem(Files, &Messages);
  Compiler.createDiagnostics(&Messages, /*ShouldOwnClient=*/false);
  Compiler.setVerboseOutputStream(llvm::nulls());
  return Compiler.ExecuteAction(Action);
}
} // namespace

extern "C" LLVMModuleRef kpipe_clang_generate(LLVMContextRef Context, const ClangJob *Job) {
  CompilerInstance Compiler;
  HostErrors Host(Compiler);
  Forwarder Messages(*Job, Host);
  GenerateIR Action(*llvm::unwrap(Context), *Job, Host);
  return execute(*Job, Compiler, Messages, Action) ? llvm::wrap(Action.Result.release()) : nullptr;
}

// Compiles for this machine, and shows the IR to `Rewrite` before any pass. Puts nothing after an error.
extern "C" void kpipe_clang_make_object(LLVMContextRef Context, const ClangJob *Job,
                                        void (*Rewrite)(const void *, LLVMModuleRef), const void *State,
                                        TextSink Object) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmParser();
  llvm::InitializeNativeTargetAsmPrinter();
  CompilerInstance Compiler;
  HostErrors Host(Compiler);
  Forwarder Messages(*Job, Host);
  GenerateIR Action(*llvm::unwrap(Context), *Job, Host);
  if (!execute(*Job, Compiler, Messages, Action) || !Action.Result)
    return;
  Rewrite(State, llvm::wrap(Action.Result.get()));
  SmallString<0> Bytes;
  emitBackendOutput(Compiler, Compiler.getCodeGenOpts(), Compiler.getTarget().getDataLayoutString(),
                    Action.Result.get(), Backend_EmitObj, Compiler.getVirtualFileSystemPtr(),
                    std::make_unique<llvm::raw_svector_ostream>(Bytes));
  if (!Messages.getNumErrors())
    Object(Bytes);
}

// Puts nothing after an error.
extern "C" void kpipe_clang_make_header(const ClangJob *Job, TextSink Header) {
  CompilerInstance Compiler;
  HostErrors Host(Compiler);
  Forwarder Messages(*Job, Host);
  Precompile Action(*Job, Host);
  if (execute(*Job, Compiler, Messages, Action) && Action.Result->IsComplete)
    Header({Action.Result->Data.data(), Action.Result->Data.size()});
}

// The job's arguments are for clang's driver. Puts those that it would give its front end.
extern "C" void kpipe_clang_translate_flags(const ClangJob *Job, TextSink Arguments) {
  CompilerInstance Compiler;
  HostErrors Host(Compiler);
  Forwarder Messages(*Job, Host);
  DiagnosticOptions Reporting;
  std::vector<std::string> Translated;
  CreateInvocationOptions Options;
  Options.VFS = fileSystemOf(*Job);
  Options.Diags = llvm::makeIntrusiveRefCnt<DiagnosticsEngine>(DiagnosticIDs::create(), Reporting, &Messages,
                                                               /*ShouldOwnClient=*/false);
  Options.CC1Args = &Translated;
  if (createInvocation(ArrayRef(Job->Arguments, Job->ArgumentCount), Options))
    for (const std::string &Argument : Translated)
      Arguments(Argument);
}

// The job's arguments are for clang's driver. Puts the include folders that the driver chooses.
extern "C" void kpipe_clang_ask_driver(const ClangJob *Job, TextSink Folders) {
  CreateInvocationOptions Options;
  Options.VFS = fileSystemOf(*Job);
  if (auto Invocation = createInvocation(ArrayRef(Job->Arguments, Job->ArgumentCount), Options))
    for (const HeaderSearchOptions::Entry &Folder : Invocation->getHeaderSearchOpts().UserEntries)
      Folders(Folder.Path);
}
