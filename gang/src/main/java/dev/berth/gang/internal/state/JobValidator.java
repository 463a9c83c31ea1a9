package dev.berth.gang.internal.state;

import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.placement.ClusterState;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Checks the tenant, pinned cell, card types and queue that a job names. */
public final class JobValidator {
  private JobValidator() {}

  /** Returns why a job's pending members can never be placed as asked, or null. */
  public static @Nullable Reason rejection(DispatcherState state, Job job) {
    return rejection(state, job, job.pendingPods());
  }

  /** Returns why these pods can never be placed as a job's members, or null. */
  public static @Nullable Reason rejection(DispatcherState state, Job job, List<Pod> pods) {
    Reason fault = cellFault(job.spec(), job.guaranteed(), pods, state.cluster());
    return fault != null ? fault : state.policy().quota().rejection(job.spec().queue(), pods);
  }

  /** Returns why these terms are invalid, or null. */
  public static @Nullable Reason rejection(DispatcherState state, Gang spec) {
    boolean guaranteed = spec.tenant().isPresent() && spec.priority() >= 0;
    Reason fault = cellFault(spec, guaranteed, List.of(), state.cluster());
    return fault != null ? fault : queueRejection(state, spec);
  }

  public static @Nullable Reason queueRejection(DispatcherState state, Gang spec) {
    return state
        .policy()
        .quota()
        .rejection(spec.queue(), Lists.transform(spec.members(), Member::pod));
  }

  private static @Nullable Reason cellFault(
      Gang spec, boolean guaranteed, List<Pod> pods, ClusterState cluster) {
    String tenant = spec.tenant().orElse(null);
    String pin = spec.pinnedCell().orElse(null);
    Reason fault = tenant == null ? null : tenantFault(spec, tenant, cluster);
    if (fault != null) {
      return fault;
    }
    return pin == null
        ? cardFault(spec, guaranteed, pods, cluster)
        : pinFault(spec, tenant, pin, cluster);
  }

  private static @Nullable Reason tenantFault(Gang spec, String tenant, ClusterState cluster) {
    Set<String> tenants = cluster.cells().config().tenants();
    if (!tenants.contains(tenant)) {
      String remedy = tenants.isEmpty() ? "configure cells first" : "use one of " + tenants;
      return invalid(tenant, "tenant \"%s\" is not known; %s".formatted(tenant, remedy));
    }
    int priority = spec.priority();
    return priority >= Gang.OPPORTUNISTIC && priority <= Gang.MAX_TENANT_PRIORITY
        ? null
        : invalid(
            Integer.toString(priority),
            "priority is "
                + priority
                + "; a tenant's gang has 0 to 1000, or -1 to be opportunistic");
  }

  private static @Nullable Reason pinFault(
      Gang spec, @Nullable String tenant, String pin, ClusterState cluster) {
    String cell = "pinned cell \"" + pin + "\"";
    if (tenant == null) {
      return invalid(pin, cell + " is asked for without a tenant; name its owner");
    }
    if (spec.priority() < 0) {
      return invalid(
          pin, "an opportunistic gang cannot name " + cell + "; drop it or use priority 0 or more");
    }
    return cluster.quotas().chainsOf(tenant, pin).isEmpty()
        ? invalid(pin, "tenant \"%s\" does not own %s; name one of its own".formatted(tenant, cell))
        : null;
  }

  private static @Nullable Reason cardFault(
      Gang spec, boolean guaranteed, List<Pod> pods, ClusterState cluster) {
    for (Set<String> names : cardsAsked(spec, pods)) {
      Set<String> chains = cluster.quotas().chainsWithCards(names);
      if (chains.isEmpty()) {
        return invalid(
            String.join(",", names),
            "no cell has cards of type "
                + names
                + "; name a leaf type of the cell configuration, or ask for a model in the pod's claim");
      }
      String tenant = spec.tenant().orElse("");
      if (guaranteed && Collections.disjoint(chains, cluster.quotas().chainsOf(tenant, null))) {
        return invalid(
            String.join(",", names),
            "tenant \"%s\" has no unpinned quota of type %s; use a type it owns, or priority -1"
                .formatted(tenant, names));
      }
    }
    return null;
  }

  private static Set<Set<String>> cardsAsked(Gang spec, List<Pod> pods) {
    Set<Set<String>> asked = new LinkedHashSet<>();
    spec.cardType().ifPresent(type -> asked.add(Set.of(type)));
    if (spec.tenant().isPresent()) {
      for (Pod pod : pods) {
        for (GpuClaim claim : pod.gpuClaims()) {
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
