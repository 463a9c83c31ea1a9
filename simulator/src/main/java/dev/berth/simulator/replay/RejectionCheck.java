package dev.berth.simulator.replay;

import com.google.common.base.Suppliers;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import java.util.function.Supplier;

/** Tells a job that can never run from one that waits for a failed node to come back. */
final class RejectionCheck {
  private final NodeFailures failures;
  private final Supplier<Dispatcher> allNodesUp;

  RejectionCheck(ReplayInput input, NodeFailures failures) {
    this.failures = failures;
    this.allNodesUp =
        Suppliers.memoize(
            () -> {
              Dispatcher plain = Dispatcher.builder().levels(input.levels()).build();
              input.nodes().forEach(plain::putNode);
              return plain;
            });
  }

  boolean canNeverRun(Gang gang, Reason cause) {
    // A later pod may satisfy its affinity.
    if (cause.code() != ReasonCode.NEVER_FITS
        || gang.members().stream().anyMatch(member -> !member.pod().podAffinities().isEmpty())) {
      return false;
    }
    return !failures.anyDown()
        || allNodesUp.get().dryRun(JobRun.withoutTenant(gang)).status().reasons().stream()
            .limit(1)
            .anyMatch(reason -> reason.code() == ReasonCode.NEVER_FITS);
  }
}
