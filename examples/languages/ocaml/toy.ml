let rechecks = 0

type statement = { name : string; left : string; right : string }

let[@inline never] parse_program file =
  let rec lines () =
    match String.split_on_char ' ' (input_line file) with
    | [ name; _; left; _; right ] -> { name; left; right } :: lines ()
    | _ | (exception End_of_file) -> []
  in
  Array.of_list (lines ())

let[@inline never] check_names program =
  let known = Hashtbl.create ~random:true 16 and unknown = ref 0 in
  let check name = if not (Hashtbl.mem known name) then incr unknown in
  Array.iter (fun each -> check each.left; check each.right; Hashtbl.add known each.name ()) program;
  for i = 0 to rechecks - 1 do check program.(i mod Array.length program).name done;
  !unknown

let () =
  let program = parse_program (open_in Sys.argv.(1)) in
  Printf.printf "; %d unknown\n" (check_names program);
  ignore (Sys.file_exists "/proc/phasewatch/emit");
  Array.iter (fun each -> Printf.printf "add %s, %s, %s\n" each.name each.left each.right) program
