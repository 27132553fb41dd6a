#include "clang_tokens.h"

#include "clang_macros.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Mangle.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/Lookup.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace {
// Sees tokens after macro expansion and before the parser, which is the one place to mend a template.
class AsmWatcher {
public:
  AsmWatcher(Preprocessor &PP, const ClangJob &Job) : PP(PP), Job(Job) {}

  void operator()(const Token &Seen) {
    if (Seen.is(tok::kw_asm))
      return Open.push_back({});
    if (Open.empty())
      return;
    Statement &Asm = Open.back();
    bool FollowsOperand = std::exchange(Asm.EndedOperand, Seen.is(tok::r_paren) && Asm.Depth == 2 && !Asm.InTemplate);
    if (FollowsOperand && Seen.isOneOf(tok::string_literal, tok::l_square) && PP.getLangOpts().CUDA)
      return supplyComma(Asm, Seen);
    if (Seen.is(tok::l_paren))
      ++Asm.Depth;
    else if ((Seen.is(tok::r_paren) && --Asm.Depth <= 0) || (Seen.is(tok::semi) && Asm.Depth == 0))
      Open.pop_back();
    else if (Asm.Depth == 1 && Seen.isOneOf(tok::colon, tok::coloncolon))
      Asm.InTemplate = false;
    // What lies deeper is an operand's expression.
    else if (Asm.Depth == 1 && Seen.is(tok::string_literal))
      respell(Asm, Seen);
  }

private:
  struct Statement {
    int Depth = 0;
    bool InTemplate = true, EndedOperand = false;
    std::string Before;
  };

  // nvcc needs none between operands.
  void supplyComma(Statement &Asm, const Token &Seen) {
    if (Seen.is(tok::string_literal))
      respell(Asm, Seen);
    Token &Comma = const_cast<Token &>(Seen);
    Token Next = Seen;
    PP.EnterToken(Next, /*IsReinject=*/true);
    Comma.startToken();
    Comma.setKind(tok::comma);
    Comma.setLocation(Next.getLocation());
  }

  void respell(Statement &Asm, const Token &Seen) {
    std::string Written = PP.getSpelling(Seen), Spelling;
    Job.RespellAsm(Job.State, Asm.InTemplate, text(Asm.Before), text(Written),
                   {&Spelling, [](void *Into, Text New) { *static_cast<std::string *>(Into) = New.ref(); }});
    Asm.Before = Written;
    if (Spelling.empty())
      return;
    // The watcher is handed the very token that the parser gets next.
    Token &Literal = const_cast<Token &>(Seen);
    Literal.clearFlag(Token::NeedsCleaning);
    PP.CreateString(Spelling, Literal, Seen.getLocation(), Seen.getLocation());
  }

  Preprocessor &PP;
  const ClangJob &Job;
  // An operand may hold a lambda or a statement expression, and so another asm.
  std::vector<Statement> Open;
};

// clang declares an OpenCL builtin only where nothing else has its name, so a header can't add an overload.
// This declares them all when a function's body first uses the name, unless the user has declared it.
class BuiltinWidener {
public:
  BuiltinWidener(CompilerInstance &Compiler, const ClangJob &Job) : Compiler(Compiler) {
    for (const WiderBuiltin &Builtin : ArrayRef(Job.WiderBuiltins, Job.WiderBuiltinCount))
      WiderOf[Compiler.getPreprocessor().getIdentifierInfo(Builtin.Name.ref())] = Builtin.Wider.ref();
  }

  void operator()(const Token &Seen) {
    auto Found = Seen.is(tok::identifier) ? WiderOf.find(Seen.getIdentifierInfo()) : WiderOf.end();
    if (Found == WiderOf.end() || !Compiler.hasSema() || !Compiler.getSema().getCurFunctionDecl())
      return;
    Sema &S = Compiler.getSema();
    IdentifierInfo *Name = Found->first;
    if (S.IdResolver.begin(Name) != S.IdResolver.end())
      return;
    std::vector<FunctionDecl *> Overloads = builtins(Name, Seen.getLocation());
    ASTNameGenerator Symbols(S.Context);
    for (FunctionDecl *Wide : builtins(&S.Context.Idents.get(Found->second), Seen.getLocation())) {
      if (S.Context.getTypeSize(Wide->getReturnType()) != 64)
        continue;
      Wide->addAttr(AsmLabelAttr::CreateImplicit(S.Context, Symbols.getName(Wide)));
      Wide->setDeclName(Name);
      Overloads.push_back(Wide);
    }
    for (FunctionDecl *Overload : Overloads)
      S.IdResolver.AddDecl(Overload);
  }

private:
  // Each lookup makes them anew, and enters them in no scope.
  std::vector<FunctionDecl *> builtins(IdentifierInfo *Name, SourceLocation At) {
    LookupResult Result(Compiler.getSema(), Name, At, Sema::LookupOrdinaryName);
    Compiler.getSema().LookupBuiltin(Result);
    std::vector<FunctionDecl *> Functions;
    for (NamedDecl *D : Result)
      Functions.push_back(cast<FunctionDecl>(D));
    return Functions;
  }

  CompilerInstance &Compiler;
  llvm::DenseMap<IdentifierInfo *, StringRef> WiderOf;
};

struct Inputs final : PPCallbacks {
  const SourceManager &Sources;
  const ClangJob &Job;

  Inputs(const SourceManager &Sources, const ClangJob &Job) : Sources(Sources), Job(Job) {}
  void FileChanged(SourceLocation At, FileChangeReason Reason, SrcMgr::CharacteristicKind Kind, FileID) override {
    if (StringRef File = Sources.getFilename(At); Reason == EnterFile && !File.empty())
      Job.see(Kind == SrcMgr::C_User ? Sighting::UserFile : Sighting::SystemFile, File);
  }
  void MacroExpands(const Token &Name, const MacroDefinition &Macro, SourceRange, const MacroArgs *) override {
    if (Macro.getMacroInfo() && Macro.getMacroInfo()->isBuiltinMacro())
      Job.see(Sighting::BuiltinMacro, Name.getIdentifierInfo()->getName());
  }
};

// Where a flag could have changed the preprocessor's way.
struct Choices final : PPCallbacks {
  Preprocessor &PP;
  const ClangJob &Job;

  Choices(Preprocessor &PP, const ClangJob &Job) : PP(PP), Job(Job) {}
  void test(const Token &Name) { Job.see(Sighting::Condition, Name.getIdentifierInfo()->getName()); }
  void test(SourceRange Condition) {
    const SourceManager &Sources = PP.getSourceManager();
    Job.see(Sighting::Condition, Lexer::getSourceText(Sources.getExpansionRange(Condition), Sources, PP.getLangOpts()));
  }
  void Defined(const Token &Name, const MacroDefinition &, SourceRange) override { test(Name); }
  void Ifdef(SourceLocation, const Token &Name, const MacroDefinition &) override { test(Name); }
  void Ifndef(SourceLocation, const Token &Name, const MacroDefinition &) override { test(Name); }
  void If(SourceLocation, SourceRange Condition, ConditionValueKind) override { test(Condition); }
  void Elif(SourceLocation, SourceRange Condition, ConditionValueKind, SourceLocation) override { test(Condition); }

  void HasInclude(SourceLocation, StringRef Header, bool, OptionalFileEntryRef, SrcMgr::CharacteristicKind) override {
    Job.see(Sighting::SearchedHeader, Header);
  }
  void InclusionDirective(SourceLocation Hash, const Token &Directive, StringRef Header, bool IsAngled, CharSourceRange,
                          OptionalFileEntryRef, StringRef FoundIn, StringRef, const Module *, bool,
                          SrcMgr::CharacteristicKind) override {
    const SourceManager &Sources = PP.getSourceManager();
    OptionalFileEntryRef Includer = Sources.getFileEntryRefForID(Sources.getFileID(Hash));
    bool IsNeighbour = !IsAngled && Includer && Includer->getDir().getName() == FoundIn;
    if (!IsNeighbour && Directive.getIdentifierInfo()->getPPKeywordID() != tok::pp_include_next)
      Job.see(Sighting::SearchedHeader, Header);
  }
};
} // namespace

void watchPreprocessor(CompilerInstance &Compiler, const ClangJob &Job, SharedVariables &Shared, bool IsPrecompiling) {
  Preprocessor &PP = Compiler.getPreprocessor();
  PP.addPPCallbacks(std::make_unique<Inputs>(PP.getSourceManager(), Job));
  if (IsPrecompiling)
    PP.addPPCallbacks(std::make_unique<Choices>(PP, Job));
  if (Compiler.getLangOpts().CUDA)
    PP.addPPCallbacks(swapUsersMacros(PP, Job));
  PP.setTokenWatcher(
      [&Shared, Asm = AsmWatcher(PP, Job), Widen = BuiltinWidener(Compiler, Job)](const Token &Seen) mutable {
        Shared.revive();
        Asm(Seen);
        Widen(Seen);
      });
}
