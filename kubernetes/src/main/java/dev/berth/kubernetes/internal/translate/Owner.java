package dev.berth.kubernetes.internal.translate;

import static dev.berth.kubernetes.internal.translate.Fields.quoted;

import com.google.common.base.Strings;
import dev.berth.kubernetes.internal.workload.BatchJobs;
import dev.berth.kubernetes.internal.workload.Membership;
import dev.berth.kubernetes.internal.workload.Operator;
import dev.berth.kubernetes.internal.workload.Operators;
import dev.berth.kubernetes.internal.workload.PodDraft;
import dev.berth.kubernetes.internal.workload.PodMeta;
import dev.berth.kubernetes.internal.workload.PodSet;
import dev.berth.kubernetes.internal.workload.Values;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** The workload that a pod belongs to, as far as the pod and the known objects show it. */
public final class Owner {
  private final TranslationContext context;
  private final String namespace;
  private final String schedulerName;
  private final PodMeta pod;
  private final Membership membership;
  private final Optional<ObjectKey> key;
  private final JsonNode object;
  private List<PodSet> sets = List.of();

  private Owner(TranslationContext context, Pod source, PodMeta pod, Membership membership) {
    this.context = context;
    namespace = Fields.namespace(Fields.metadata(source));
    schedulerName = Strings.nullToEmpty(Fields.spec(source).getSchedulerName());
    this.pod = pod;
    this.membership = membership;
    PodMeta.Reference owner = membership.owner();
    key = Kind.of(owner.apiVersion(), owner.kind()).map(kind -> kind.key(namespace, owner.name()));
    object =
        key.flatMap(context::get)
            .filter(
                it -> owner.uid().isEmpty() || owner.uid().equals(Values.text(it, "/metadata/uid")))
            .orElse(MissingNode.getInstance());
  }

  static Optional<Owner> of(Pod source, TranslationContext context, Faults faults) {
    PodMeta pod = Drafts.meta(Fields.metadata(source));
    Optional<Owner> owner = Operators.recognise(pod).map(it -> new Owner(context, source, pod, it));
    owner.ifPresent(it -> faults.attempt(Refusal.Cause.BAD_OWNER, it.toString(), it::readSets));
    return owner;
  }

  /** Returns stand-ins for the pods that a pod's owner makes only once some of its gang runs. */
  public static List<TranslatedPod> latePods(Pod source, TranslationContext context) {
    try {
      return of(source, context, new Faults()).map(it -> it.latePods(source)).orElse(List.of());
    } catch (IllegalArgumentException | JacksonException e) {
      return List.of(); // No controller can make pods from such a template either.
    }
  }

  private List<TranslatedPod> latePods(Pod sibling) {
    List<TranslatedPod> pods = new ArrayList<>();
    Operator operator = membership.operator().orElseThrow();
    for (PodSet set : peers()) {
      int needed =
          set.stage().late() && set.succeeded() == 0 && set.template().path("spec").isObject()
              ? set.minimum()
              : 0;
      for (int i = 0; i < needed && pods.size() < Drafts.MAX_STAND_INS; i++) {
        PodDraft draft = operator.pod(object, membership.replica(), set, i);
        pods.add(Pods.translateStandIn(Drafts.standIn(draft, sibling), context));
      }
    }
    return pods;
  }

  private void readSets() {
    sets = membership.podSets(object, pod);
  }

  Membership membership() {
    return membership;
  }

  Optional<ObjectKey> found() {
    return key.filter(unused -> !object.isMissingNode());
  }

  /** Whether a controller made the pod, and its owner has yet to be seen. */
  boolean isAwaited() {
    return object.isMissingNode()
        && !pod.controller().name().isEmpty()
        && key.filter(it -> context.isListed(it.kind())).isPresent();
  }

  /** A missing node if it is not known. */
  JsonNode object() {
    return object;
  }

  /** The owner's labels and annotations, and over them the pod's annotations. */
  Map<String, String> annotations() {
    Map<String, String> all = Fields.texts(object.at("/metadata/labels"));
    all.putAll(Fields.texts(object.at("/metadata/annotations")));
    all.putAll(pod.annotations());
    return all;
  }

  Optional<PodSet> podSet() {
    return sets.stream()
        .filter(set -> set.role().isEmpty() || set.role().equals(membership.seat().role()))
        .findFirst();
  }

  /** Whether some of its pods are made only after others. */
  boolean isStaged() {
    return sets.stream().anyMatch(set -> set.stage().late() || set.stage().round() > 0);
  }

  /** Whether its roles are made from one template, so that what that asks is for all together. */
  boolean hasOneTemplate() {
    return sets.size() > 1
        && membership.owner().kind().equals("LeaderWorkerSet")
        && !object.isMissingNode()
        && sets.get(0).template().equals(sets.get(1).template());
  }

  /** The pod's rank in its role, or in a group that its role shares with others. */
  OptionalInt rank(boolean amongRoles) {
    Membership.Seat seat = membership.seat();
    if (seat.index().isEmpty() || (podSet().isEmpty() && seat.unit() > 0)) {
      return OptionalInt.empty();
    }
    long rank = seat.index().getAsInt();
    if (membership.isGang() && podSet().isPresent()) {
      PodSet.Ranks ranks = podSet().get().ranks();
      rank += (long) seat.unit() * ranks.unit() - ranks.firstIndex();
      rank += amongRoles ? ranks.firstRank() : 0;
    }
    return rank < 0 || rank > MemberAnnotations.MAX_RANK
        ? OptionalInt.empty()
        : OptionalInt.of((int) rank);
  }

  /** Sets a CronJob's runs apart, since their template can name only one gang. */
  String runOf(String gang) {
    return isJob()
        ? BatchJobs.cronRun(object)
            .map(run -> Names.ofRun(run.isEmpty() ? gang : gang + "-" + run, "run"))
            .orElse(gang)
        : gang;
  }

  /** The Job that made the pod, which may be an operator's. {@code waiting} is as for needed. */
  Optional<Ownership.JobProgress> job(boolean waiting) {
    PodMeta.Reference controller = pod.controller();
    if (!Kind.of(controller.apiVersion(), controller.kind()).equals(Optional.of(Kind.JOB))) {
      return Optional.empty();
    }
    ObjectKey job = Kind.JOB.key(namespace, controller.name());
    if (waiting) {
      context.followStatus(job);
    }
    return context
        .get(job)
        .filter(it -> controller.uid().equals(Values.text(it, "/metadata/uid")))
        .map(it -> new Ownership.JobProgress(job.name(), BatchJobs.podSet(it).succeeded()));
  }

  boolean isJob() {
    return key.filter(it -> it.kind() == Kind.JOB).isPresent();
  }

  /**
   * The pod sets that run at the same time as the pod's own, in the same gang and under the same
   * scheduler.
   */
  private List<PodSet> peers() {
    PodSet own = podSet().orElse(null);
    return own == null
        ? List.of()
        : sets.stream()
            .filter(set -> set.stage().round() == own.stage().round())
            .filter(set -> set.annotation(Keys.GANG).equals(own.annotation(Keys.GANG)))
            .filter(
                set ->
                    scheduler(set).equals(scheduler(own)) || scheduler(set).equals(schedulerName))
            .toList();
  }

  private static String scheduler(PodSet set) {
    return set.template().at("/spec/schedulerName").asString("default-scheduler");
  }

  /** Whether pods that come after this one are needed, for a minimum that is stated or not. */
  boolean expectsMore(OptionalInt stated) {
    int early =
        peers().stream()
            .filter(set -> !set.stage().late())
            .mapToInt(PodSet::count)
            .reduce(0, Values::plus);
    return !object.isMissingNode()
        && stated.orElse(Integer.MAX_VALUE) > early
        && podSet().filter(set -> !set.stage().late()).isPresent()
        && peers().stream().anyMatch(set -> set.stage().late() && set.minimum() > 0);
  }

  /**
   * The pod sets that must start with the pod. A late one is not among them unless it is its own.
   *
   * @param waiting whether the pod has no node, so that its owners' progress matters to it
   */
  List<PodSet> needed(boolean waiting) {
    List<PodSet> needed = new ArrayList<>(peers());
    needed.removeIf(set -> set.stage().late() && !set.role().equals(membership.seat().role()));
    List<ObjectKey> owners = new ArrayList<>(found().stream().toList());
    if (sharesGang()) {
      for (JsonNode job :
          context.jobsNaming(namespace, podSet().orElseThrow().annotation(Keys.GANG))) {
        if (!Values.name(job).equals(Values.name(object))
            && BatchJobs.isActive(job)
            && BatchJobs.cronRun(job).equals(BatchJobs.cronRun(object))) {
          needed.add(BatchJobs.podSet(job));
          owners.add(Kind.JOB.key(namespace, Values.name(job)));
        }
      }
    }
    if (waiting) {
      owners.forEach(context::followStatus);
    }
    return needed;
  }

  /** Whether it is a Job that other Jobs may join by naming the same gang. */
  boolean sharesGang() {
    return isJob() && podSet().filter(set -> !set.annotation(Keys.GANG).isEmpty()).isPresent();
  }

  @Override
  public String toString() {
    String kind = membership.owner().kind();
    return (kind.isEmpty() ? "pod group" : kind)
        + " "
        + quoted(kind.isEmpty() ? membership.name() : membership.owner().name());
  }
}
