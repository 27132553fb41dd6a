#pragma once

#include "clang_cuda.h"
#include "clang_job.h"

// Hands each diagnostic to the job, and counts those that the job doesn't set aside.
class Forwarder final : public clang::DiagnosticConsumer {
public:
  Forwarder(const ClangJob &Job, HostErrors &Host) : Job(Job), Host(Host) {}
  void HandleDiagnostic(clang::DiagnosticsEngine::Level, const clang::Diagnostic &) override;

private:
  const ClangJob &Job;
  HostErrors &Host;
};
