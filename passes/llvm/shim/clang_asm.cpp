#include "clang_asm.h"

#include "clang/Basic/DiagnosticAST.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/Sema.h"

using namespace clang;

// As `FAULTY_ASM` in src/clang.rs.
static const char Marker[] = "// kpipe.faulty-asm ";

// After these, clang keeps the statement in its tree.
static bool leavesStatement(unsigned Id) {
  return llvm::is_contained({+diag::err_asm_invalid_escape, +diag::err_asm_invalid_operand_number,
                             +diag::err_asm_unknown_symbolic_operand_name,
                             +diag::err_asm_unterminated_symbolic_operand_name,
                             +diag::err_asm_empty_symbolic_operand_name, +diag::err_asm_invalid_output_constraint,
                             +diag::err_asm_invalid_input_constraint, +diag::err_asm_invalid_output_size,
                             +diag::err_asm_unknown_register_name, +diag::err_asm_unexpected_constraint_alternatives},
                            int(Id));
}

bool AsmErrors::absorb(const Diagnostic &Info, StringRef Body) {
  if (!Compiler.getLangOpts().CUDAIsDevice || !leavesStatement(Info.getID()))
    return false;
  auto *Function = dyn_cast_or_null<FunctionDecl>(Compiler.getSema().CurContext);
  if (!Function)
    return false;
  bool IsOnDemand = Function->isDependentContext() || Function->isTemplateInstantiation() || Function->isInlined() ||
                    !Function->isExternallyVisible();
  if (IsOnDemand)
    Errors.push_back({Function, Info.getLocation(), Body.str()});
  return IsOnDemand;
}

static void findStatements(Stmt *In, SmallVectorImpl<GCCAsmStmt *> &Found) {
  if (auto *Asm = dyn_cast<GCCAsmStmt>(In))
    Found.push_back(Asm);
  for (Stmt *Child : In->children())
    if (Child)
      findStatements(Child, Found);
}

// In place, since a template's instances may share the statement with it.
static void overwrite(ASTContext &AST, GCCAsmStmt &Asm, StringRef Body) {
  std::string Comment = Marker + Body.str();
  SourceLocation Start = Asm.getAsmLoc(), End = Asm.getRParenLoc();
  QualType Type = AST.getStringLiteralArrayType(AST.CharTy, Comment.size());
  auto *Template = StringLiteral::Create(AST, Comment, StringLiteralKind::Ordinary, false, Type, Start);
  ::new (&Asm) GCCAsmStmt(AST, Start, /*issimple=*/true, /*isvolatile=*/true, 0, 0, nullptr, nullptr, nullptr, Template,
                          0, nullptr, 0, End);
}

void AsmErrors::mark() {
  SourceManager &Sources = Compiler.getSourceManager();
  for (const Error &Faulty : std::exchange(Errors, {})) {
    SmallVector<GCCAsmStmt *> Statements;
    if (Stmt *Body = Faulty.Function->getBody())
      findStatements(Body, Statements);
    // One macro may hold several statements, which then all count as faulty.
    SourceLocation At = Sources.getExpansionLoc(Faulty.At);
    llvm::erase_if(Statements, [&](GCCAsmStmt *Asm) {
      CharSourceRange Whole = Sources.getExpansionRange(Asm->getSourceRange());
      return !Sources.isPointWithin(At, Whole.getBegin(), Whole.getEnd());
    });
    for (GCCAsmStmt *Asm : Statements)
      overwrite(Compiler.getASTContext(), *Asm, Faulty.Body);
    DiagnosticsEngine &Engine = Compiler.getDiagnostics();
    if (Statements.empty())
      Engine.Report(Faulty.At, Engine.getCustomDiagID(DiagnosticsEngine::Error, "%0")) << Faulty.Body;
  }
}
