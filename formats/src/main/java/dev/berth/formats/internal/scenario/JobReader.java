package dev.berth.formats.internal.scenario;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Pod;
import dev.berth.formats.internal.tree.Value;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads the jobs of one scenario as gangs, whose pods are named {@code <job>-<n>}. */
final class JobReader {
  private static final int MAX_PODS = 500_000;
  private static final List<String> OWN_MEMBER_KEYS =
      plus(PodReader.KEYS, "count", "role", "segments");
  private static final List<String> MEMBER_KEYS = plus(OWN_MEMBER_KEYS, "protected");
  private static final List<String> LISTED_MEMBER_KEYS =
      plus(MEMBER_KEYS, "within", "near", "group");
  private static final List<String> JOB_KEYS =
      plus(
          MEMBER_KEYS,
          "name",
          "members",
          "priority",
          "queue",
          "tenant",
          "minMember",
          "roleMinimums",
          "within",
          "near",
          "exclusive",
          "user",
          "runtime",
          "pinnedCell",
          "cardType",
          "anyChain",
          "preempts",
          "lazyPreemption",
          "movable",
          "allowedNodes");
  private static final List<String> BIND_KEYS =
      plus(
          PodReader.KEYS,
          "name",
          "node",
          "gpus",
          "priority",
          "queue",
          "user",
          "tenant",
          "runtime",
          "pinnedCell",
          "lazyPreemption",
          "movable",
          "role",
          "protected");

  private int pods;

  Gang submitted(Value job) {
    return gang(job.only(JOB_KEYS).get("name").name(), job);
  }

  /** An {@code ask} step may leave out the name. */
  Gang asked(Value job) {
    Value name = job.only(JOB_KEYS).get("name");
    return gang(name.present() ? name.name() : "ask", job);
  }

  static Step.Bind bind(Value bind) {
    String name = bind.only(BIND_KEYS).get("name").name();
    Value gpus = bind.get("gpus");
    List<Integer> cards =
        gpus.items().stream().map(card -> card.integer(0, Gpu.MAX_PER_NODE - 1)).toList();
    Pod pod =
        PodReader.read(name + "-0", bind, cards.size(), isPinned(bind))
            .withPriority(priority(bind));
    return new Step.Bind(
        settings(name, bind).member(member(pod, bind, bind)).build(),
        bind.get("node").name(),
        cards.isEmpty() ? List.of() : PodReader.byClaim(cards, pod, gpus),
        bind.get("priority").present());
  }

  private Gang gang(String name, Value job) {
    List<Member> members = new ArrayList<>();
    Multiset<String> ranks = HashMultiset.create();
    for (Value entry : memberEntries(job)) {
      int count = entry.get("count").integerOr(1, 1, Gang.MAX_MEMBERS);
      pods += count;
      if (pods > MAX_PODS || members.size() + count > Gang.MAX_MEMBERS) {
        throw entry.error(
            "there are too many pods; the limits are %s in a job and %s in all"
                .formatted(Gang.MAX_MEMBERS, MAX_PODS));
      }
      Pod pod = PodReader.read(name, entry, 0, isPinned(job)).withPriority(priority(job));
      Member template =
          laidOut(member(pod, entry, job), entry, job.get("members").present(), members.size());
      for (int i = 0; i < count; i++) {
        Member member = template.withPod(pod.withName(name + "-" + members.size()));
        // Stated ranks outlast a restart at which some pods have ended.
        members.add(
            member.segments().isEmpty() ? member : member.withRank(ranks.add(member.group(), 1)));
      }
    }
    Gang.Builder gang = settings(name, job);
    members.forEach(gang::member);
    Value minimums = job.get("roleMinimums");
    for (String role : minimums.keys()) {
      List<String> roles =
          members.stream().map(Member::role).filter(r -> !r.isEmpty()).distinct().toList();
      if (!roles.contains(role)) {
        throw Place.of(minimums.get(role)).unknown("role", role, roles);
      }
      gang.roleMinimum(role, minimums.get(role).integer(0, Gang.MAX_MEMBERS));
    }
    return job.checked(gang::build);
  }

  private static Gang.Builder settings(String name, Value job) {
    Gang.Builder gang =
        Gang.builder(name)
            .priority(priority(job))
            .anyChain(job.get("anyChain").flagOr(false))
            .movable(job.get("movable").flagOr(false))
            .preempts(job.get("preempts").flagOr(true))
            .lazyPreemption(job.get("lazyPreemption").flagOr(false));
    job.get("queue").ifPresent(queue -> gang.queue(queue.name()));
    job.get("user").ifPresent(user -> user.checked(() -> gang.user(user.name())));
    job.get("exclusive").ifPresent(level -> gang.exclusive(level.name()));
    job.get("tenant").ifPresent(tenant -> gang.tenant(tenant.name()));
    job.get("pinnedCell").ifPresent(id -> gang.pinnedCell(id.name()));
    job.get("cardType").ifPresent(type -> gang.cardType(type.name()));
    job.get("within").ifPresent(level -> gang.within(level.name()));
    job.get("near").ifPresent(level -> gang.near(level.name()));
    job.get("minMember").ifPresent(least -> gang.minMember(least.integer(1, Gang.MAX_MEMBERS)));
    job.get("runtime").ifPresent(time -> time.checked(() -> gang.runtime(time.duration())));
    job.get("allowedNodes").ifPresent(list -> list.checked(() -> gang.allowedNodes(list.texts())));
    return gang;
  }

  private static Member member(Pod pod, Value entry, Value job) {
    Value role = entry.get("role");
    return Member.of(pod)
        .withRole(role.present() ? role.name() : "")
        .withEvictable(!entry.get("protected").flagOr(job.get("protected").flagOr(false)));
  }

  /** In a job without {@code members}, {@code within} and {@code near} are the job's. */
  private static Member laidOut(Member plain, Value entry, boolean listed, int firstPod) {
    Segment[] segments =
        entry.get("segments").items().stream().map(JobReader::segment).toArray(Segment[]::new);
    Member member = entry.get("segments").checked(() -> plain.withSegments(segments));
    if (!listed) {
      return member;
    }
    member = entry.get("within").present() ? member.withWithin(entry.get("within").name()) : member;
    member = entry.get("near").present() ? member.withNear(entry.get("near").name()) : member;
    if (entry.get("group").present()) {
      return member.withGroup(entry.get("group").name());
    }
    // No name in a file is like this one.
    return member.equals(plain) ? member : member.withGroup(" " + firstPod);
  }

  private static Segment segment(Value segment) {
    int size =
        segment
            .required()
            .only(List.of("size", "within", "near"))
            .get("size")
            .integer(1, Gang.MAX_MEMBERS);
    if (segment.get("within").present() == segment.get("near").present()) {
      throw segment.error("needs a level; give it either within or near");
    }
    return segment.get("within").present()
        ? Segment.within(size, segment.get("within").name())
        : Segment.near(size, segment.get("near").name());
  }

  private static List<Value> memberEntries(Value job) {
    Value members = job.get("members");
    if (!members.present()) {
      return List.of(job);
    }
    for (String key : OWN_MEMBER_KEYS) {
      if (job.get(key).present()) {
        throw job.get(key).error("stands beside members; move it into the member");
      }
    }
    if (members.items().isEmpty()) {
      throw members.error("is empty; list a member");
    }
    return members.items().stream()
        .map(entry -> entry.required().only(LISTED_MEMBER_KEYS))
        .toList();
  }

  private static boolean isPinned(Value job) {
    return job.get("pinnedCell").present();
  }

  private static int priority(Value job) {
    return job.get("priority").integerOr(0, Integer.MIN_VALUE, Integer.MAX_VALUE);
  }

  private static List<String> plus(List<String> keys, String... more) {
    return Stream.concat(Stream.of(more), keys.stream()).toList();
  }
}
