// Runs clang's front end in this process.
#include "clang_cuda.h"
#include "clang_diagnostics.h"
#include "clang_files.h"
#include "clang_signature.h"
#include "clang_tokens.h"
#include "clang_tree.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Decl.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace {
// clang takes its own spelling of `__cluster_dims__` for any target, and emits it only for AMD's.
void keepClusterSize(const FunctionDecl &Kernel, llvm::Function &F) {
  auto *Cluster = Kernel.getAttr<CUDAClusterDimsAttr>();
  if (!Cluster)
    return;
  auto Size = [&](const Expr *Axis) {
    return std::to_string(Axis ? Axis->EvaluateKnownConstInt(Kernel.getASTContext()).getZExtValue() : 1);
  };
  F.addFnAttr("nvvm.cluster_dim", Size(Cluster->getX()) + "," + Size(Cluster->getY()) + "," + Size(Cluster->getZ()));
}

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
    if (Job.Tree && getCompilerInstance().hasASTContext())
      (*Job.Tree)(describeTree(getCompilerInstance().getASTContext()));
    if (getCompilerInstance().getDiagnostics().hasErrorOccurred())
      return;
    if (!Generator || !Generator->GetModule()) {
      if (Job.Tree)
        Result = std::make_unique<llvm::Module>("tree", Context);
      return;
    }
    for (llvm::Function &F : *Generator->GetModule()) {
      if (F.getCallingConv() != llvm::CallingConv::PTX_Kernel || F.isDeclaration())
        continue;
      auto *Kernel = dyn_cast_or_null<FunctionDecl>(Generator->GetDeclForMangledName(F.getName()));
      if (const FunctionDecl *Definition = Kernel ? Kernel->getDefinition() : nullptr) {
        F.setMetadata("kpipe.declared",
                      llvm::MDNode::get(Context, llvm::MDString::get(Context, describeParameters(*Definition))));
        keepClusterSize(*Definition, F);
      }
    }
    for (llvm::GlobalVariable &V : Generator->GetModule()->globals())
      if (V.isExternallyInitialized() && !V.isDeclaration())
        if (auto *Variable = dyn_cast_or_null<VarDecl>(Generator->GetDeclForMangledName(V.getName())))
          V.setMetadata("kpipe.declared",
                        llvm::MDNode::get(Context, llvm::MDString::get(Context, describeVariable(*Variable))));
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
    return lazyHeaderConsumer(Compiler, std::move(Writer));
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

// Puts nothing after an error.
extern "C" void kpipe_clang_make_header(const ClangJob *Job, TextSink Header) {
  CompilerInstance Compiler;
  HostErrors Host(Compiler);
  Forwarder Messages(*Job, Host);
  Precompile Action(*Job, Host);
  if (execute(*Job, Compiler, Messages, Action) && Action.Result->IsComplete)
    Header({Action.Result->Data.data(), Action.Result->Data.size()});
}

// The job's arguments are for clang's driver. Puts the include folders that the driver chooses.
extern "C" void kpipe_clang_ask_driver(const ClangJob *Job, TextSink Folders) {
  CreateInvocationOptions Options;
  Options.VFS = fileSystemOf(*Job);
  if (auto Invocation = createInvocation(ArrayRef(Job->Arguments, Job->ArgumentCount), Options))
    for (const HeaderSearchOptions::Entry &Folder : Invocation->getHeaderSearchOpts().UserEntries)
      Folders(Folder.Path);
}
