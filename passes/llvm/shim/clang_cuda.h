// What nvcc's device pass does differently from clang's.
#pragma once

#include "clang_shared.h"
#include "shim.h"

#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"

// Keeps what is an error only to clang, or only in a host function, from stopping device code.
class HostErrors {
public:
  HostErrors(clang::CompilerInstance &Compiler, MessageSink Findings)
      : Shared(Compiler), Compiler(Compiler), Findings(Findings) {}

  SharedVariables Shared;

  // Whether the diagnostic is of that kind. A host error is then reported among the findings.
  bool absorb(clang::DiagnosticsEngine::Level, const clang::Diagnostic &, Message);
  // Lets clang carry on as if the absorbed errors had not been.
  void forget();
  // Whether the kernel was instantiated with a type or lambda from a host function that has errors.
  bool reach(const clang::FunctionDecl &Kernel) const;

private:
  const clang::FunctionDecl *hostFunction() const;
  bool reach(llvm::ArrayRef<clang::TemplateArgument>) const;

  clang::CompilerInstance &Compiler;
  MessageSink Findings;
  llvm::SmallPtrSet<const clang::DeclContext *, 4> Faulty;
  bool AbsorbsNotes = false;
};

// Generates code once the whole file is parsed, and reports kernel templates and probes as findings.
std::unique_ptr<clang::ASTConsumer> deviceConsumer(clang::CompilerInstance &, std::unique_ptr<clang::CodeGenerator>,
                                                   HostErrors &, MessageSink Findings);

// Runs before `Writer`, and makes the precompiled header cheap to load.
std::unique_ptr<clang::ASTConsumer> lazyHeaderConsumer(clang::CompilerInstance &,
                                                       std::unique_ptr<clang::ASTConsumer> Writer);
