package dev.berth.kubernetes.internal.translate;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.kubernetes.internal.workload.Membership;
import dev.berth.kubernetes.internal.workload.PodSet;
import dev.berth.kubernetes.internal.workload.Values;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Reads one pod's gang. Berth's annotations win over HiveD's, those over a PodGroup, and that over
 * the pod's owner.
 */
final class GangReader {
  private static final String VOLCANO_MINIMUM = "scheduling.volcano.sh/group-min-member";
  private static final String KAI_MINIMUM = "kai.scheduler/batch-min-member";

  private final io.fabric8.kubernetes.api.model.Pod source;
  private final TranslationContext context;
  private final Faults faults;
  private final Map<String, String> annotations;
  private final Map<String, String> labels;
  private final Optional<HivedSpec> hived;
  private final Optional<ObjectKey> podGroup;
  private final Optional<Owner> owner;
  private final Map<String, String> inherited;
  private final GangAnnotations own;
  private final ForeignTerms foreign;
  private final Set<ObjectKey> found = new HashSet<>();
  private final Map<String, Integer> succeeded = new TreeMap<>();
  private String sizedBy = "";
  private boolean expectsMore;
  private Optional<Ownership.JobProgress> job = Optional.empty();

  GangReader(
      io.fabric8.kubernetes.api.model.Pod source,
      Optional<HivedSpec> hived,
      TranslationContext context,
      Faults faults) {
    this.source = source;
    this.hived = hived;
    this.context = context;
    this.faults = faults;
    annotations = Fields.orEmpty(Fields.metadata(source).getAnnotations());
    labels = Fields.orEmpty(Fields.metadata(source).getLabels());
    podGroup = PodGroups.namedBy(source);
    owner = hived.isPresent() ? Optional.empty() : Owner.of(source, context, faults);
    owner.flatMap(Owner::found).ifPresent(found::add);
    inherited = owner.map(Owner::annotations).orElse(annotations);
    own = new GangAnnotations(annotations, faults);
    foreign = new ForeignTerms(inherited, labels, context, faults);
  }

  Gang.Builder read(Pod pod, Optional<PlacementRecord> record) {
    Optional<String> name = name();
    Gang.Builder gang =
        Gang.builder(name.map(it -> Names.inNamespace(pod.namespace(), it)).orElse(pod.name()))
            .preempts(!"Never".equals(Fields.spec(source).getPreemptionPolicy()));
    // HiveD's roles carry its minimums, so no annotation replaces them.
    String role =
        hived
            .map(HivedSpec::role)
            .filter(it -> !it.isEmpty())
            .or(own::role)
            .or(() -> owner.map(it -> it.membership().seat().role()).filter(it -> !it.isEmpty()))
            .orElseGet(() -> PodGroups.role(annotations, labels));
    Member member = Member.of(pod).withRole(role);
    foreign.applyTo(gang);
    owner.ifPresent(it -> applyOwner(it, gang));

    // A PodGroup's minimum counts pods that its own members must start before.
    boolean staged = owner.filter(Owner::isStaged).isPresent();
    Optional<PodGroups> group = podGroup.flatMap(key -> PodGroups.find(key, context, faults));
    if (group.isPresent()) {
      found.add(podGroup.orElseThrow());
      member = group.get().applyTo(gang, member, /* withMinimums= */ !staged);
    }
    boolean sized = annotations.containsKey(Keys.MIN_MEMBER) || (podGroup.isPresent() && !staged);
    if (!sized && hived.isEmpty()) {
      applySize(gang, role, name.isEmpty());
    }
    if (name.isPresent()) {
      job =
          owner
              .filter(it -> !it.isJob() || sizedBy.isEmpty())
              .flatMap(it -> it.job(Fields.spec(source).getNodeName() == null));
    }
    owner.filter(Owner::isAwaited).ifPresent(it -> await(it, !sized && name.isPresent()));
    OptionalInt stated =
        Stream.ofNullable(Ints.tryParse(annotations.getOrDefault(Keys.MIN_MEMBER, "").strip()))
            .mapToInt(Integer::intValue)
            .findFirst();
    expectsMore = name.isPresent() && owner.filter(it -> it.expectsMore(stated)).isPresent();

    hived.ifPresent(it -> it.applyTo(gang));
    own.applyTo(gang, name.isEmpty(), member.role());
    return gang.member(layOut(member, gang, record));
  }

  /** Call after {@link #read}. */
  Ownership ownership() {
    PodSet.Stage stage =
        owner.flatMap(Owner::podSet).map(PodSet::stage).orElse(PodSet.Stage.AT_ONCE);
    return found.isEmpty() && sizedBy.isEmpty() && job.isEmpty()
        ? Ownership.NONE
        : new Ownership(Set.copyOf(found), sizedBy, stage, Map.copyOf(succeeded), expectsMore, job);
  }

  private Optional<String> name() {
    return own.gang()
        .map(gang -> owner.map(it -> it.runOf(gang)).orElse(gang))
        .or(() -> hived.map(HivedSpec::group).filter(group -> !group.isEmpty()))
        .or(() -> podGroup.map(ObjectKey::name))
        .or(() -> owner.map(Owner::membership).flatMap(this::nameFromOwner));
  }

  private Optional<String> nameFromOwner(Membership membership) {
    if (membership.isGang()) {
      return Optional.of(Names.ofRun(membership.name(), membership.run()));
    }
    // Kueue and KAI place each of a Deployment's pods alone.
    String kind = membership.owner().kind();
    boolean asked =
        inherited.containsKey(VOLCANO_MINIMUM)
            || (!kind.equals("ReplicaSet")
                && (inherited.containsKey(KAI_MINIMUM) || foreign.placesPodsTogether()));
    return Optional.of(Names.ofRun(membership.name(), kind)).filter(unused -> asked);
  }

  private void applyOwner(Owner from, Gang.Builder gang) {
    String level = from.membership().domains().within();
    if (!level.isEmpty()) {
      gang.within(level);
    }
    JsonNode policy = from.object().at("/spec/runPolicy/schedulingPolicy");
    PodGroups.queue(Values.text(policy, "/queue"), gang);
    String rayClass = inherited.getOrDefault("ray.io/priority-class-name", "");
    PodGroups.priority(policy.path("priorityClass").asString(rayClass), gang, context, faults);
  }

  private void applySize(Gang.Builder gang, String role, boolean alone) {
    Optional<Integer> stated =
        Stream.of(VOLCANO_MINIMUM, KAI_MINIMUM)
            .flatMap(
                key ->
                    faults
                        .parse(
                            inherited, key, text -> GangAnnotations.count(text.strip(), 0, alone))
                        .stream())
            .findFirst();
    if (stated.isPresent()) {
      gang.minMember(Math.max(1, stated.get()));
    } else if (!alone && owner.isPresent()) {
      faults.attempt(
          Refusal.Cause.BAD_OWNER,
          owner.get().toString(),
          () -> applySize(gang, role, owner.get()));
    }
  }

  private void applySize(Gang.Builder gang, String role, Owner from) {
    int total = 0;
    Map<String, Integer> byRole = new TreeMap<>();
    for (PodSet set : from.needed(Fields.spec(source).getNodeName() == null)) {
      String stated = set.annotation(Keys.ROLE).strip();
      String setRole = stated.isEmpty() ? set.role() : stated;
      Integer roleMinimum = Ints.tryParse(set.annotation(Keys.ROLE_MIN).strip());
      int minimum =
          roleMinimum == null ? set.minimum() : Math.min(set.count(), Math.max(0, roleMinimum));
      total = Values.plus(total, minimum);
      if (!set.role().isEmpty() && roleMinimum == null && minimum > 0) {
        byRole.merge(setRole, minimum, Values::plus);
      }
      if (set.succeeded() > 0) {
        succeeded.merge(setRole, set.succeeded(), Values::plus);
      }
    }
    checkArgument(
        total <= Gang.MAX_MEMBERS,
        "needs %s pods at once; use at most %s",
        total,
        Gang.MAX_MEMBERS);
    // An ordered StatefulSet says nothing of its gang's size.
    if (total > 1 || (total == 1 && !from.membership().owner().kind().equals("StatefulSet"))) {
      sizedBy = from.sharesGang() ? "Jobs" : from.toString();
      gang.minMember(total);
      // A role that was given to the pod alone is not among the owner's.
      if (byRole.containsKey(role) || role.equals(from.membership().seat().role())) {
        byRole.forEach(gang::roleMinimum);
      }
    }
  }

  private void await(Owner missing, boolean forItsSize) {
    faults.add(
        forItsSize ? Refusal.Cause.MISSING_OWNER : Refusal.Cause.OWNER_MAY_LAG,
        missing.toString(),
        "has not been seen yet, and may say that its pods start together");
  }

  /** Gives the member its group, segments and rank. */
  private Member layOut(Member plain, Gang.Builder gang, Optional<PlacementRecord> record) {
    MemberAnnotations stated = new MemberAnnotations(annotations, labels, faults);
    Member member = foreign.protect(plain);
    boolean ranksCount = true;
    Membership.Domains domains = owner.map(it -> it.membership().domains()).orElse(null);
    if (stated.statesLayout()) {
      member = Member.of(plain.pod()).withRole(plain.role()).withEvictable(member.evictable());
    } else if (!member.group().isEmpty()) {
      ranksCount = false; // A subgroup's pods may have any indices.
      foreign.refuseLayout("the PodGroup's subGroupPolicy", gang);
    } else if (domains != null && !domains.subgroup().isEmpty()) {
      member = member.withGroup(domains.subgroup()).withWithin(domains.subgroupWithin());
      foreign.refuseLayout("exclusive-topology", gang);
    } else {
      member = foreign.layOut(member, owner);
    }
    boolean amongRoles =
        (annotations.containsKey(Keys.MEMBER_GROUP) && !annotations.containsKey(Keys.RANK_OFFSET))
            || !member.group().isEmpty();
    OptionalInt index =
        owner
            .filter(it -> it.membership().isGang())
            .map(it -> it.rank(amongRoles))
            .orElseGet(stated::index);
    return stated.applyTo(member, ranksCount ? index : OptionalInt.empty(), record);
  }
}
