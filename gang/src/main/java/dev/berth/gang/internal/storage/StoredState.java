package dev.berth.gang.internal.storage;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The entries that a host has stored, read and checked against each other. */
final class StoredState {
  /** Room for a gang that lists 100,000 allowed nodes. */
  private static final int MAX_LENGTH = 1 << 24;

  private static final int SHOWN = 80;

  private final Map<String, String> texts = new HashMap<>();
  private final List<GangEntry> gangs = new ArrayList<>();
  private final ListMultimap<String, MemberEntry> members = ArrayListMultimap.create();
  private final List<UsageEntry> usage = new ArrayList<>();
  private long lastAttempt;

  /** Throws if an entry is damaged or missing, or is from a later release. */
  StoredState(Iterable<String> entries) {
    for (String text : entries) {

      String shown = Ascii.truncate(text, SHOWN, "...");
      checkArgument(
          text.length() <= MAX_LENGTH,
          "stored entry \"%s\" has over %s characters; give it back as Berth wrote it",
          shown,
          MAX_LENGTH);
      checkArgument(
          text.strip().startsWith(Entries.PREFIX),
          "stored entry \"%s\" is not of version v1; give the entries' texts, not their keys, to the release that wrote them or a later one",
          shown);
      String key;
      try {
        key = read(Fields.parse(text.strip().substring(Entries.PREFIX.length())));
      } catch (IllegalArgumentException | DateTimeException e) {
        throw new IllegalArgumentException(
            "stored entry \"%s\" cannot be read: %s; give it back whole, to the release that wrote it or a later one"
                .formatted(shown, e.getMessage()),
            e);
      }
      checkArgument(
          texts.put(key, text.strip()) == null,
          "there are two stored entries for key \"%s\"; a put must replace the earlier one",
          key);
    }
    checkComplete();
  }

  /** Returns the entry's key. */
  private String read(Fields entry) {
    List<String> keys = new ArrayList<>();
    for (Fields fields : entry.groups(Entries.GANG)) {
      GangEntry gang = GangEntry.read(fields);
      gangs.add(gang);
      keys.add(Entries.key(gang.terms().name()));
    }
    for (Fields fields : entry.groups(Entries.MEMBER)) {
      MemberEntry member = MemberEntry.read(fields);
      members.put(member.gang(), member);
      keys.add(Entries.key(member.gang(), member.member().pod().name()));
    }
    for (Fields fields : entry.groups(Entries.USAGE)) {
      UsageEntry account = UsageEntry.read(fields);
      usage.add(account);
      keys.add(Entries.key(account.account()));
    }
    for (Fields fields : entry.groups(Entries.COUNTERS)) {
      lastAttempt = fields.wide(Entries.LAST_ATTEMPT);
      keys.add(Entries.COUNTERS);
    }
    entry.checkAllRead();
    checkArgument(keys.size() == 1, "it is not one entry");
    return keys.get(0);
  }

  private void checkComplete() {
    String remedy = "store each batch atomically, deletes included, and give back every entry";
    for (GangEntry gang : gangs) {
      int found = members.get(gang.terms().name()).size();
      checkArgument(
          found == gang.members(),
          "stored gang \"%s\" has %s members, but there are entries for %s; %s",
          gang.terms().name(),
          gang.members(),
          found,
          remedy);
    }
    for (String gang : members.keySet()) {
      checkArgument(
          texts.containsKey(Entries.key(gang)),
          "there are stored members of gang \"%s\", but no entry for it; %s",
          gang,
          remedy);
    }
    checkArgument(
        gangs.isEmpty()
            || (texts.containsKey(Entries.COUNTERS)
                && members.values().stream()
                    .allMatch(member -> member.history().last() <= lastAttempt)),
        "the stored entry \"%s\" is missing or old; %s",
        Entries.COUNTERS,
        remedy);
  }

  /** By key. */
  Map<String, String> texts() {
    return texts;
  }

  /** In the order of submission. */
  List<GangEntry> gangs() {
    return gangs.stream()
        .sorted(
            Comparator.<GangEntry>comparingLong(gang -> gang.progress().sequence())
                .thenComparing(gang -> gang.terms().name()))
        .toList();
  }

  /** In the order added. */
  List<MemberEntry> membersOf(GangEntry gang) {
    return members.get(gang.terms().name()).stream()
        .sorted(Comparator.comparingLong(MemberEntry::index))
        .toList();
  }

  List<UsageEntry> usage() {
    return usage;
  }

  long lastAttempt() {
    return lastAttempt;
  }
}
