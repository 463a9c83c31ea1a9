package dev.berth.testkit;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tries every set of victims under the documented rules of queues and tenants. It shares no logic
 * with the dispatcher or the invariants. Amounts are lists of cards and cpus, with -1 for a
 * resource that is not listed. A tenant's quota is so many whole nodes. A budget is known by its
 * position.
 */
record SharingBruteForce(
    List<Machine> machines,
    Map<String, Limits> queues,
    Map<String, Integer> quotas,
    List<Integer> budgets,
    List<Resident> residents,
    Job asker) {
  record Machine(List<Integer> size, boolean inCells) {}

  record Limits(List<Integer> guaranteed, List<Integer> max) {}

  record Job(
      String name,
      int members,
      int minimum,
      List<Integer> each,
      String queue,
      String tenant,
      int priority,
      boolean evictable,
      Set<Integer> budgets) {
    boolean guaranteed() {
      return !tenant.isEmpty() && priority >= 0;
    }
  }

  /** The age is in seconds, since its start or checkpoint. */
  record Resident(String pod, Job job, int machine, long age) {}

  /** Returns the sets of running pods that may be evicted and make room, with none to spare. */
  List<List<Resident>> plans() {
    List<Resident> pods = residents.stream().filter(this::isCandidate).toList();
    Map<Integer, List<Resident>> found = new TreeMap<>();
    int sets = fits(without(pods)) ? 1 << pods.size() : 0;
    for (int next = 0; next < sets; next++) {
      int set = next;
      if (found.keySet().stream().noneMatch(smaller -> (smaller & ~set) == 0)) {
        List<Resident> victims =
            IntStream.range(0, pods.size())
                .filter(i -> (set >> i & 1) == 1)
                .mapToObj(pods::get)
                .toList();
        if (isPlan(victims)) {
          found.put(set, victims);
        }
      }
    }
    return List.copyOf(found.values());
  }

  /** Whether the rules promise this plan, wherever the asker's members are then placed. */
  boolean isPlan(List<Resident> victims) {
    return isPlan(victims, true);
  }

  /** Whether the rules allow this plan, if the members are placed where the least is short. */
  boolean mayBePlan(List<Resident> victims) {
    return isPlan(victims, false);
  }

  private boolean isPlan(List<Resident> victims, boolean anywhere) {
    List<Resident> staying = without(victims);
    return fits(staying)
        && keepsMaximums(staying)
        && keepsBudgets(victims)
        && victims.stream().allMatch(victim -> mayGo(victim, victims, anywhere));
  }

  /** False if it can be in no plan. */
  boolean isCandidate(Resident resident) {
    Job job = resident.job();
    return asker.guaranteed()
        || (job.evictable()
            && (!job.queue().equals(asker.queue())
                || job.priority() < asker.priority()
                || (job.priority() == asker.priority()
                    && podsOf(job, residents).size() > job.minimum())));
  }

  /** How many gangs and extras could each be taken by itself, were there nothing else to keep. */
  long possibleVictims() {
    return residents.stream()
        .filter(this::isCandidate)
        .map(Resident::job)
        .distinct()
        .mapToLong(
            job -> {
              List<Resident> pods = podsOf(job, residents);
              return Stream.concat(
                      Stream.of(pods),
                      pods.size() > 1 ? pods.stream().map(List::of) : Stream.empty())
                  .filter(set -> keepsBudgets(set) && mayGo(set.get(0), set, true))
                  .count();
            })
        .sum();
  }

  private boolean keepsBudgets(List<Resident> victims) {
    return IntStream.range(0, budgets.size())
        .allMatch(budget -> selected(budget, victims) <= budgets.get(budget));
  }

  static int selected(int budget, List<Resident> pods) {
    return (int) pods.stream().filter(pod -> pod.job().budgets().contains(budget)).count();
  }

  boolean breaksItsGang(Resident victim, List<Resident> victims) {
    return podsOf(victim.job(), without(victims)).isEmpty();
  }

  List<Resident> without(List<Resident> victims) {
    Set<String> gone = victims.stream().map(Resident::pod).collect(Collectors.toSet());
    return residents.stream().filter(resident -> !gone.contains(resident.pod())).toList();
  }

  static List<Resident> podsOf(Job job, List<Resident> pods) {
    return pods.stream().filter(resident -> resident.job().name().equals(job.name())).toList();
  }

  private boolean mayGo(Resident victim, List<Resident> victims, boolean anywhere) {
    Job job = victim.job();
    List<Resident> staying = without(victims);
    boolean whole = breaksItsGang(victim, victims);
    if ((!whole && podsOf(job, staying).size() < job.minimum())
        || (!asker.tenant().isEmpty() && !asker.guaranteed())) {
      return false;
    }
    List<Resident> together = whole ? podsOf(job, victims) : List.of(victim);
    Predicate<Resident> inCells = resident -> machines.get(resident.machine()).inCells();
    boolean outranked =
        job.queue().equals(asker.queue()) && job.priority() < asker.priority() + (whole ? 0 : 1);
    if (job.guaranteed()) {
      return job.evictable() && job.tenant().equals(asker.tenant()) && outranked;
    }
    if (asker.guaranteed() && together.stream().anyMatch(inCells)) {
      return true;
    }
    return job.evictable()
        && (job.queue().equals(asker.queue())
            ? outranked && !together.stream().allMatch(inCells)
            : mayReclaim(job, victims, anywhere));
  }

  private boolean mayReclaim(Job victim, List<Resident> victims, boolean anywhere) {
    List<String> takers = new ArrayList<>(pathOf(asker));
    takers.removeAll(pathOf(victim));
    List<Integer> used = listed(takers.get(0), asker);
    List<Resident> staying = without(victims);
    boolean anyShort = used.stream().anyMatch(this::isShortEverywhere);
    Predicate<Integer> counts =
        anywhere
            ? r -> mayBeShort(r, staying) || (!anyShort && r.equals(used.get(0)))
            : this::isShortEverywhere;
    Predicate<Integer> within = r -> isWithin(takers, r, staying);
    return used.stream().anyMatch(within)
        && used.stream().filter(counts).allMatch(within)
        && goesWhileOver(victim, victims, 1)
        && (!anywhere || within.test(used.get(0)) || goesWhileOver(victim, victims, 2));
  }

  /** What a sibling borrows does not count against a leaf that is within its own guarantee. */
  private boolean isWithin(List<String> takers, int r, List<Resident> staying) {
    String top = takers.get(0);
    ToIntFunction<String> over =
        queue -> usage(queue, r, staying) - Math.max(0, guarantee(queue, r));
    int excused =
        guarantee(asker.queue(), r) < 0 || over.applyAsInt(asker.queue()) + asked(r) > 0
            ? 0
            : queues.keySet().stream()
                .filter(queue -> queue.startsWith(top + ".") && !queue.equals(asker.queue()))
                .mapToInt(queue -> Math.max(0, over.applyAsInt(queue)))
                .sum();
    return over.applyAsInt(top) + asked(r) <= excused;
  }

  private boolean isShortEverywhere(int r) {
    return IntStream.range(0, machines.size())
            .map(i -> free(i, r, residents) / asker.each().get(r))
            .sum()
        < asker.minimum();
  }

  private boolean mayBeShort(int r, List<Resident> staying) {
    return !keepsMaximums(r, residents)
        || IntStream.range(0, machines.size())
            .anyMatch(
                i ->
                    Math.min(asker.minimum(), membersThatFit(i, staying)) * asker.each().get(r)
                        > free(i, r, residents));
  }

  /**
   * Whether a victim's queues are over their guarantees with so many of its pods put back. With
   * none, whether they still have their guarantees.
   */
  boolean keepsGuarantees(Job victim, int putBack, List<Resident> staying) {
    return giversOf(victim).stream()
        .allMatch(
            giver ->
                deciding(giver, victim, 1)
                    .allMatch(
                        r ->
                            usage(giver, r, staying) + Math.max(1, putBack * victim.each().get(r))
                                > guarantee(giver, r)));
  }

  /**
   * Whether a victim's queues are over their guarantees until the largest victim there has gone.
   */
  private boolean goesWhileOver(Job victim, List<Resident> victims, int resources) {
    return giversOf(victim).stream()
        .allMatch(
            giver ->
                deciding(giver, victim, resources)
                    .allMatch(
                        r ->
                            usage(giver, r, without(victims))
                                    + victims.stream()
                                        .filter(
                                            other ->
                                                other.job().queue().startsWith(giver)
                                                    && deciding(giver, other.job(), resources)
                                                        .anyMatch(r::equals))
                                        .mapToInt(
                                            other ->
                                                (breaksItsGang(other, victims)
                                                        ? other.job().minimum()
                                                        : 1)
                                                    * other.job().each().get(r))
                                        .max()
                                        .orElseThrow()
                                > guarantee(giver, r)));
  }

  private List<String> giversOf(Job victim) {
    List<String> givers = new ArrayList<>(pathOf(victim));
    givers.removeAll(pathOf(asker));
    return givers;
  }

  /**
   * Cards, unless only cpu is short and is most of the victim. Against an asker that borrows cards,
   * both.
   */
  private Stream<Integer> deciding(String giver, Job victim, int resources) {
    List<Integer> listed = listed(giver, victim);
    boolean byCpu =
        listed.size() == 2
            && isShortEverywhere(1)
            && (asker.each().get(0) == 0 || !isShortEverywhere(0))
            && victim.each().get(1) * guarantee(giver, 0)
                >= victim.each().get(0) * guarantee(giver, 1);
    return byCpu ? Stream.of(1) : listed.stream().limit(resources);
  }

  /** The guaranteed resources that a job takes. The first decides. */
  private List<Integer> listed(String queue, Job job) {
    return resources()
        .filter(r -> guarantee(queue, r) >= 0 && job.each().get(r) > 0)
        .boxed()
        .toList();
  }

  private int guarantee(String queue, int resource) {
    int stated = queues.get(queue).guaranteed().get(resource);
    return stated >= 0
        ? stated
        : queues.keySet().stream()
            .filter(child -> child.startsWith(queue + "."))
            .mapToInt(child -> guarantee(child, resource))
            .filter(amount -> amount >= 0)
            .reduce(Integer::sum)
            .orElse(-1);
  }

  private boolean keepsMaximums(List<Resident> staying) {
    return resources().allMatch(r -> keepsMaximums(r, staying));
  }

  private boolean keepsMaximums(int r, List<Resident> staying) {
    return asked(r) == 0
        || pathOf(asker).stream()
            .filter(queue -> queues.get(queue).max().get(r) >= 0)
            .allMatch(
                queue -> usage(queue, r, staying) + asked(r) <= queues.get(queue).max().get(r));
  }

  boolean fits(List<Resident> staying) {
    int room = 0;
    int unboundQuota = quotas.getOrDefault(asker.tenant(), 0);
    List<Integer> unbound = new ArrayList<>();
    for (int i = 0; i < machines.size(); i++) {
      int machine = i;
      List<Job> here =
          staying.stream().filter(r -> r.machine() == machine).map(Resident::job).toList();
      List<String> owners = here.stream().filter(Job::guaranteed).map(Job::tenant).toList();
      int members = membersThatFit(i, staying);
      if (!asker.guaranteed() || owners.contains(asker.tenant())) {
        room += members;
        unboundQuota--;
      } else if (owners.isEmpty() && machines.get(i).inCells()) {
        unbound.add(members);
      }
    }
    unbound.sort(Comparator.reverseOrder());
    return unbound.stream().limit(Math.max(0, unboundQuota)).reduce(room, Integer::sum)
        >= asker.minimum();
  }

  int membersThatFit(int machine, List<Resident> pods) {
    return resources()
        .filter(r -> asker.each().get(r) > 0)
        .map(r -> free(machine, r, pods) / asker.each().get(r))
        .min()
        .orElseThrow();
  }

  private int free(int machine, int resource, List<Resident> pods) {
    int free = machines.get(machine).size().get(resource);
    for (Resident pod : pods) {
      free -= pod.machine() == machine ? pod.job().each().get(resource) : 0;
    }
    return free;
  }

  int asked(int resource) {
    return asker.minimum() * asker.each().get(resource);
  }

  int usage(String queue, int resource, List<Resident> pods) {
    return pods.stream()
        .map(Resident::job)
        .filter(job -> job.queue().startsWith(queue))
        .mapToInt(job -> job.each().get(resource))
        .sum();
  }

  /** Only a parent's name begins that of another queue. */
  List<String> pathOf(Job job) {
    return queues.keySet().stream()
        .filter(queue -> job.queue().startsWith(queue))
        .sorted()
        .toList();
  }

  private static IntStream resources() {
    return IntStream.range(0, 2);
  }
}
