// Runs clang's front end in this process.
#include "clang_cuda.h"
#include "clang_signature.h"
#include "clang_tree.h"
#include "shim.h"
#include "watched_files.h"

#include "clang/AST/Decl.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/HeaderSearchOptions.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/IR/Module.h"

using namespace clang;

struct VirtualFile {
  Text Path, Contents;
};

struct ClangJob {
  const char *const *Arguments;
  size_t ArgumentCount;
  const VirtualFile *Files;
  size_t FileCount;
  // Read as if it stood at the end of the main file.
  Text Epilogue;
  // Offered each string literal of an asm statement, with the one before it in the template. It puts a new
  // spelling, or nothing.
  const void *RespellState;
  void (*RespellAsm)(const void *, bool InTemplate, Text Before, Text Spelling, const TextSink &);
  // Null unless the syntax tree is wanted.
  const TextSink *Tree;
  MessageSink Messages, Findings;
  TextSink Inputs;
};

namespace {
struct Forwarder final : DiagnosticConsumer {
  MessageSink Sink;
  HostErrors &Host;

  Forwarder(MessageSink Sink, HostErrors &Host) : Sink(Sink), Host(Host) {}
  void HandleDiagnostic(DiagnosticsEngine::Level Given, const Diagnostic &Info) override {
    SmallString<128> Body;
    Info.FormatDiagnostic(Body);
    Level Severity = Given >= DiagnosticsEngine::Error     ? Level::Error
                     : Given == DiagnosticsEngine::Warning ? Level::Warning
                                                           : Level::Note;
    StringRef Category = DiagnosticIDs::getCategoryNameFromID(DiagnosticIDs::getCategoryNumberForDiag(Info.getID()));
    Message M{Severity, text(Category), text(Body), {}, {}, {}, 0, 0};
    if (Info.getLocation().isValid() && Info.hasSourceManager()) {
      const SourceManager &Sources = Info.getSourceManager();
      if (PresumedLoc Place = Sources.getPresumedLoc(Sources.getFileLoc(Info.getLocation())); Place.isValid()) {
        M.File = text(Place.getFilename());
        M.Line = Place.getLine();
        M.Column = Place.getColumn();
      }
    }
    if (Host.absorb(Given, Info, M))
      return;
    DiagnosticConsumer::HandleDiagnostic(Given, Info);
    Sink(M);
  }
};

// Sees tokens after macro expansion and before the parser, which is the one place to mend a template.
struct AsmWatcher {
  Preprocessor &PP;
  const ClangJob &Job;
  bool InStatement = false, InTemplate = false;
  std::string Before = {};

  void operator()(const Token &Seen) {
    if (!Seen.is(tok::string_literal)) {
      InStatement = Seen.is(tok::kw_asm) || (InStatement && !Seen.is(tok::semi));
      InTemplate = Seen.is(tok::kw_asm) ||
                   (InTemplate && Seen.isOneOf(tok::kw_volatile, tok::kw_inline, tok::l_paren));
      Before.clear();
      return;
    }
    if (!InStatement)
      return;
    std::string Written = PP.getSpelling(Seen), Spelling;
    Job.RespellAsm(Job.RespellState, InTemplate, text(Before), text(Written),
                   {&Spelling, [](void *Into, Text New) { *static_cast<std::string *>(Into) = New.ref(); }});
    Before = Written;
    if (Spelling.empty())
      return;
    // The watcher is handed the very token that the parser gets next.
    Token &Literal = const_cast<Token &>(Seen);
    Literal.clearFlag(Token::NeedsCleaning);
    PP.CreateString(Spelling, Literal, Seen.getLocation(), Seen.getLocation());
  }
};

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
    Compiler.getPreprocessor().setTokenWatcher(
        [this, Asm = AsmWatcher{Compiler.getPreprocessor(), Job}](const Token &Seen) mutable {
          Host.Shared.revive();
          Asm(Seen);
        });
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
      if (Kernel && Kernel->getDefinition())
        F.setMetadata("kpipe.declared",
                      llvm::MDNode::get(Context, llvm::MDString::get(Context, describeParameters(*Kernel->getDefinition()))));
    }
    for (llvm::GlobalVariable &V : Generator->GetModule()->globals())
      if (V.isExternallyInitialized() && !V.isDeclaration())
        if (auto *Variable = dyn_cast_or_null<VarDecl>(Generator->GetDeclForMangledName(V.getName())))
          V.setMetadata("kpipe.declared",
                        llvm::MDNode::get(Context, llvm::MDString::get(Context, describeVariable(*Variable))));
    Result = std::unique_ptr<llvm::Module>(Generator->ReleaseModule());
  }
};

struct Precompile final : GeneratePCHAction {
  const ClangJob &Job;

  explicit Precompile(const ClangJob &Job) : Job(Job) {}
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef File) override {
    Compiler.getPreprocessor().setTokenWatcher(AsmWatcher{Compiler.getPreprocessor(), Job});
    auto Writer = GeneratePCHAction::CreateASTConsumer(Compiler, File);
    return Writer ? lazyHeaderConsumer(Compiler, std::move(Writer)) : nullptr;
  }
};

struct AllDependencies final : DependencyCollector {
  bool needSystemDependencies() override { return true; }
};

void appendToMainFile(CompilerInvocation &Invocation, llvm::vfs::FileSystem &Files, StringRef Epilogue) {
  for (const FrontendInputFile &Main : Invocation.getFrontendOpts().Inputs)
    if (auto Contents = Files.getBufferForFile(Main.getFile())) {
      std::string Whole = ((*Contents)->getBuffer() + "\n\n" + Epilogue).str();
      Invocation.getPreprocessorOpts().addRemappedFile(
          Main.getFile(), llvm::MemoryBuffer::getMemBufferCopy(Whole, Main.getFile()).release());
    }
}

bool execute(const ClangJob &Job, CompilerInstance &Compiler, Forwarder &Messages, FrontendAction &Action,
             std::shared_ptr<DependencyCollector> Dependencies) {
  CompilerInvocation *Invocation = &Compiler.getInvocation();
  DiagnosticOptions Options;
  DiagnosticsEngine ArgumentErrors(DiagnosticIDs::create(), Options, &Messages, /*ShouldOwnClient=*/false);
  if (!CompilerInvocation::CreateFromArgs(*Invocation, ArrayRef(Job.Arguments, Job.ArgumentCount), ArgumentErrors))
    return false;

  auto Embedded = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const VirtualFile &File : ArrayRef(Job.Files, Job.FileCount))
    Embedded->addFile(File.Path.ref(), 0, llvm::MemoryBuffer::getMemBufferCopy(File.Contents.ref()));
  auto Files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(watchedFileSystem());
  Files->pushOverlay(Embedded);
  if (Job.Epilogue.Size)
    appendToMainFile(*Invocation, *Files, Job.Epilogue.ref());

  Compiler.createVirtualFileSystem(Files, &Messages);
  Compiler.createDiagnostics(&Messages, /*ShouldOwnClient=*/false);
  Compiler.setVerboseOutputStream(llvm::nulls());
  Compiler.addDependencyCollector(Dependencies);
  bool Succeeded = Compiler.ExecuteAction(Action);
  for (const std::string &Path : Dependencies->getDependencies())
    Job.Inputs(Path);
  return Succeeded;
}
} // namespace

extern "C" LLVMModuleRef kpipe_clang_compile(LLVMContextRef Context, const ClangJob *Job) {
  CompilerInstance Compiler;
  HostErrors Host(Compiler, Job->Findings);
  Forwarder Messages(Job->Messages, Host);
  GenerateIR Action(*llvm::unwrap(Context), *Job, Host);
  bool Succeeded = execute(*Job, Compiler, Messages, Action, std::make_shared<DependencyCollector>());
  return Succeeded ? llvm::wrap(Action.Result.release()) : nullptr;
}

extern "C" bool kpipe_clang_precompile(const ClangJob *Job) {
  CompilerInstance Compiler;
  HostErrors Host(Compiler, Job->Findings);
  Forwarder Messages(Job->Messages, Host);
  Precompile Action(*Job);
  return execute(*Job, Compiler, Messages, Action, std::make_shared<AllDependencies>()) &&
         !Compiler.getDiagnostics().hasErrorOccurred();
}

// Asks clang's driver where the host's C++ and C headers are.
extern "C" void kpipe_clang_host_includes(const char *Program, TextSink Folders) {
  if (auto Invocation = createInvocation({Program, "-nobuiltininc", "-x", "c++", "-"}))
    for (const HeaderSearchOptions::Entry &Folder : Invocation->getHeaderSearchOpts().UserEntries)
      Folders(Folder.Path);
}
