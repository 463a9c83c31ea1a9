package dev.berth.testkit.internal.contract;

import static java.util.Objects.requireNonNull;

import dev.berth.core.plugin.Plugin;
import dev.berth.core.plugin.Score;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import net.jqwik.api.JqwikException;
import net.jqwik.api.sessions.JqwikSession;

/** Puts a plugin through many cases, and shrinks the first that fails. */
public record ContractRun(Supplier<? extends Plugin> factory) {
  public void verify(CaseGenerator generator, long seed, int cases) {
    Plugin plugin = requireNonNull(factory.get(), "the factory returned null");
    String subject = (plugin instanceof Score ? "score" : "filter") + " \"" + plugin.name() + "\"";
    Coverage coverage = new Coverage();
    boolean ownSession = startSession();
    try {
      Supplier<ContractCase> supply = generator.cases(new Random(seed));
      for (int i = 0; i < cases; i++) {
        ContractCase testCase = supply.get();
        Optional<ContractViolation> violation = ContractCheck.of(factory, testCase, coverage);
        if (violation.isPresent()) {
          throw smallest(subject, testCase, violation.get());
        }
      }
    } finally {
      if (ownSession) {
        JqwikSession.finish();
      }
    }
    Optional<String> gap = coverage.gap();
    if (gap.isPresent()) {
      throw new AssertionError(subject + " was not really tested: " + gap.get());
    }
  }

  /** Generators need a jqwik session. Returns false if one is open already. */
  private static boolean startSession() {
    try {
      JqwikSession.start();
      return true;
    } catch (JqwikException alreadyOpen) {
      return false;
    }
  }

  private AssertionError smallest(String subject, ContractCase failed, ContractViolation found) {
    ContractCase testCase = failed;
    ContractViolation violation = found;
    for (boolean shrank = true; shrank; ) {
      shrank = false;
      for (ContractCase simpler : testCase.simpler()) {
        Optional<ContractViolation> again = ContractCheck.of(factory, simpler, new Coverage());
        if (again.isPresent() && again.get().isLike(found)) {
          testCase = simpler;
          violation = again.get();
          shrank = true;
          break;
        }
      }
    }
    return violation.report(subject, testCase);
  }
}
