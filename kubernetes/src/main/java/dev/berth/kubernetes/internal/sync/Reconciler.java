package dev.berth.kubernetes.internal.sync;

import dev.berth.core.model.Placement;
import dev.berth.formats.config.Policy;
import dev.berth.gang.model.Gang;
import dev.berth.kubernetes.internal.report.FilterMessages;
import dev.berth.kubernetes.internal.report.Log;
import dev.berth.kubernetes.internal.translate.Gangs;
import dev.berth.kubernetes.internal.translate.Refusal;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Brings the dispatcher up to date with one gang's pods. */
final class Reconciler {
  private final SessionState state;

  Policy policy = Policy.defaults();

  Reconciler(SessionState state) {
    this.state = state;
  }

  void reconcile(GangState gang) {
    state.markChanged();
    state.reconciled.add(gang);

    List<PodState> live = new ArrayList<>();
    for (PodState pod : gang.members) {
      if (pod.translated.phase().holdsRoom()
          || pod.translated.phase() == TranslatedPod.Phase.PENDING) {
        live.add(pod);
      } else {
        end(pod);
      }
    }
    List<PodState> members = admitted(live);
    List<TranslatedPod> standIns = state.standIns.update(gang, members);
    if (members.isEmpty()) {
      return;
    }

    List<TranslatedPod> parts = new ArrayList<>(translations(members));
    parts.addAll(standIns);
    Gang stated = Gangs.of(parts);
    Map<String, Integer> successes = successes(gang, stated, members);
    submit(gang, members, gang.startingSize.limit(stated, members, standIns, successes));
    if (!successes.isEmpty()) {
      state.dispatcher.succeededEarlier(gang.name, successes);
    }
    for (PodState pod : members) {
      if (pod.stale && pod.translated.phase().holdsRoom()) {
        state.contain("booking pod " + pod.key, () -> bind(pod));
      }
      pod.stale = false;
    }
    state.standIns.confirm(gang);
    Gangs.lastCheckpoint(translations(gang.members))
        .ifPresent(time -> state.dispatcher.checkpointed(gang.name, time));
  }

  /** Returns the pods that count for the gang, and sets the others aside with their reasons. */
  private List<PodState> admitted(List<PodState> live) {
    List<PodState> members = new ArrayList<>();
    for (PodState pod : live) {
      if (pod.committed() || admits(pod)) {
        members.add(pod);
      }
    }
    if (members.stream()
        .anyMatch(
            pod -> pod.translated.fixedSize() || !pod.translated.member().group().isEmpty())) {
      Map<String, Refusal> misfits = Gangs.misfits(translations(members));
      for (PodState pod : List.copyOf(members)) {
        Refusal refusal = misfits.get(pod.key);
        if (refusal != null && !pod.committed()) {
          setAside(pod, PodState.Stage.REJECTED, refusal.phrase(), refusal.message());
          members.remove(pod);
        }
      }
    }
    return members;
  }

  private boolean admits(PodState pod) {
    Optional<Refusal> refusal =
        pod.translated.refusal().filter(unused -> pod.awaitsOwner || !pod.lacksOnlyOwner());
    Optional<String> tenant = pod.translated.gang().tenant();
    if (state.settings.stateless() || !state.isOurs(pod)) {
      setAside(pod, PodState.Stage.IGNORED, FilterMessages.NOT_SERVED, FilterMessages.NOT_SERVED);
    } else if (pod.gates().stream().anyMatch(gate -> !PodState.GATE.equals(gate))) {
      setAside(
          pod,
          PodState.Stage.IGNORED,
          FilterMessages.NOT_SEEN,
          "waits for its other scheduling gates");
    } else if (refusal.isPresent()) {
      setAside(pod, PodState.Stage.REJECTED, refusal.get().phrase(), refusal.get().message());
    } else if (tenant.isPresent() && !policy.tenantAdmits(tenant.get(), pod.calls.namespace())) {
      String why =
          "tenant \"%s\" is not open to namespace \"%s\"; use another, or add it to tenantNamespaces"
              .formatted(tenant.get(), pod.calls.namespace());
      setAside(pod, PodState.Stage.REJECTED, FilterMessages.INVALID, why);
    } else {
      return true;
    }
    return false;
  }

  private void submit(GangState gang, List<PodState> members, Gang stated) {
    for (PodState pod : members) {
      if (pod.stage != PodState.Stage.SUBMITTED && pod.stage != PodState.Stage.BOUND) {
        pod.stage = PodState.Stage.SUBMITTED;
        pod.stale = true;
      }
    }
    gang.spec = submitOrKeepSpec(gang, stated).withMembers(List.of());
  }

  /** Falls back on the last valid spec, so that a bad edit does not drop the placed pods. */
  private Gang submitOrKeepSpec(GangState gang, Gang whole) {
    try {
      state.dispatcher.submit(whole);
      gang.specError = "";
      return whole;
    } catch (IllegalArgumentException e) {
      if (gang.spec == null) {
        throw e;
      }
      state.dispatcher.submit(gang.spec.withMembers(whole.members()));
      String problem = String.valueOf(e.getMessage());
      if (!problem.equals(gang.specError)) {
        Log.warn(problem);
      }
      gang.specError = problem;
      return gang.spec.withMembers(whole.members());
    }
  }

  /** Successes from before a restart count too. */
  private static Map<String, Integer> successes(GangState gang, Gang spec, List<PodState> members) {
    List<PodState> succeeded =
        gang.members.stream().filter(pod -> pod.succeeded() && !pod.node().isEmpty()).toList();
    return Gangs.successes(spec, translations(members), translations(succeeded));
  }

  private void bind(PodState pod) {
    TranslatedPod fact = pod.translated;
    String node = pod.node();
    Optional<Placement> before = state.dispatcher.placement(pod.key);
    fact.booking()
        .ifPresentOrElse(
            record -> state.dispatcher.bind(fact.pod(), node, record),
            () -> state.dispatcher.bind(fact.pod(), node));
    logRecordFault(pod, before);
    if (fact.phase() == TranslatedPod.Phase.TERMINATING) {
      state.dispatcher.terminating(pod.key);
      pod.stopped = true;
    }
    Placement after = state.dispatcher.placement(pod.key).orElseThrow();
    boolean foreseen =
        before
            .filter(held -> held.node().equals(node) && held.gpus().equals(after.gpus()))
            .isPresent();
    if (!foreseen && !after.gpus().isEmpty()) {
      state.overtaken.add(node);
    }
    before.filter(held -> !held.node().equals(node)).ifPresent(this::freed);

    pod.stage = PodState.Stage.BOUND;
    pod.inDoubt = false;
  }

  private static void logRecordFault(PodState pod, Optional<Placement> before) {
    Optional<String> fault = pod.translated.recordFault();
    if (fault.isEmpty() || pod.recordFaultLogged) {
      return;
    }
    pod.recordFaultLogged = true;
    boolean known =
        before
            .filter(
                held -> held.node().equals(pod.node()) && held.state() != Placement.State.RESERVED)
            .isPresent();
    Log.warn(
        "pod %s: %s; it keeps running, but %sits cards are guessed and it has no guarantee"
            .formatted(pod.key, fault.get(), known ? "once Berth restarts " : ""));
  }

  /** Frees what a pod holds for good. */
  void end(PodState pod) {
    if (pod.stage == PodState.Stage.SUBMITTED || pod.stage == PodState.Stage.BOUND) {
      state.dispatcher.placement(pod.key).ifPresent(this::freed);
      if (pod.succeeded()) {
        state.dispatcher.succeeded(pod.key);
      } else {
        state.dispatcher.gone(pod.key);
      }
      state.markChanged();
    }
    pod.stage = PodState.Stage.ENDED;
  }

  private void freed(Placement held) {
    state.nodeChangedAt.put(held.node(), state.now());
  }

  /** Keeps a pod that is not bound out of the dispatcher. */
  void setAside(PodState pod, PodState.Stage stage, String message, String why) {
    if (pod.stage == PodState.Stage.SUBMITTED) {
      state.dispatcher.gone(pod.key);
      state.markChanged();
    }
    pod.stage = stage;
    pod.whySetAside = why;
    pod.filterMessage = message;
    state.recheck(pod);
  }

  private static List<TranslatedPod> translations(Collection<PodState> pods) {
    return pods.stream().map(pod -> pod.translated).toList();
  }
}
