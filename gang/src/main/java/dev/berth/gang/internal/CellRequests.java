package dev.berth.gang.internal;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuClaim;
import dev.berth.gang.model.Gang;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks the tenant, pinned cell and card types that a job names against the cells. */
final class CellRequests {
  private CellRequests() {}

  /** Returns what is wrong, with the value at fault as its subject, or null. */
  static @Nullable Reason fault(Job job, Workspace space) {
    String tenant = job.terms.tenant().orElse(null);
    String pin = job.terms.pinnedCell().orElse(null);
    Reason fault = tenant == null ? null : tenantFault(job, tenant, space);
    if (fault != null) {
      return fault;
    }
    return pin == null ? cardFault(job, space) : pinFault(job, tenant, pin, space);
  }

  private static @Nullable Reason tenantFault(Job job, String tenant, Workspace space) {
    Set<String> tenants = space.cells.config().tenants();
    if (!tenants.contains(tenant)) {
      String remedy = tenants.isEmpty() ? "configure cells first" : "use one of " + tenants;
      return invalid(tenant, "tenant \"%s\" is not known; %s".formatted(tenant, remedy));
    }
    int priority = job.priority();
    return priority >= Gang.OPPORTUNISTIC && priority <= Gang.MAX_TENANT_PRIORITY
        ? null
        : invalid(
            Integer.toString(priority),
            "priority is "
                + priority
                + "; a tenant's gang has 0 to 1000, or -1 to be opportunistic");
  }

  private static @Nullable Reason pinFault(
      Job job, @Nullable String tenant, String pin, Workspace space) {
    String cell = "pinned cell \"" + pin + "\"";
    if (tenant == null) {
      return invalid(pin, cell + " is asked for without a tenant; name its owner");
    }
    if (job.priority() < 0) {
      return invalid(
          pin, "an opportunistic gang cannot name " + cell + "; drop it or use priority 0 or more");
    }
    return space.quotas.chainsOf(tenant, pin).isEmpty()
        ? invalid(pin, "tenant \"%s\" does not own %s; name one of its own".formatted(tenant, cell))
        : null;
  }

  private static @Nullable Reason cardFault(Job job, Workspace space) {
    for (Set<String> names : cardsAsked(job, space)) {
      Set<String> chains = space.quotas.chainsWithCards(names);
      if (chains.isEmpty()) {
        return invalid(
            String.join(",", names),
            "no cell has cards of type "
                + names
                + "; name a leaf type of the cell configuration, or ask for a model in the pod's claim");
      }
      String tenant = job.terms.tenant().orElse("");
      if (job.guaranteed() && Collections.disjoint(chains, space.quotas.chainsOf(tenant, null))) {
        return invalid(
            String.join(",", names),
            "tenant \"%s\" has no unpinned quota of type %s; use a type it owns, or priority -1"
                .formatted(tenant, names));
      }
    }
    return null;
  }

  private static Set<Set<String>> cardsAsked(Job job, Workspace space) {
    Set<Set<String>> asked = new LinkedHashSet<>();
    job.terms.cardType().ifPresent(type -> asked.add(Set.of(type)));
    if (job.terms.tenant().isPresent()) {
      for (Seat seat : job.pending(space.ledger)) {
        for (GpuClaim claim : seat.pod().gpuClaims()) {
          if (!claim.models().isEmpty()) {
            asked.add(claim.models());
          }
        }
      }
    }
    return asked;
  }

  private static Reason invalid(String value, String message) {
    return Reason.of(ReasonCode.INVALID_REQUEST, value, message);
  }
}
